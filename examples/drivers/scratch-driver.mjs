// A CSI node plugin that stands for your own: each volume is a small tmpfs. It runs on the node, as root, and needs
// nothing but Node.js there. Usage: node scratch-driver.mjs SOCKET
import { Buffer } from "node:buffer";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, existsSync, rmdirSync } from "node:fs";
import { createServer } from "node:http2";
import process from "node:process";

const INTERNAL = 13;
const UNIMPLEMENTED = 12;

/** The text fields of a protobuf message, by their numbers. CSI's requests have only those and small integers. */
function fieldsOf(bytes) {
  const fields = {};
  let at = 0;
  const integer = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * integer());
  while (at < bytes.length) {
    const [tag, value] = [integer(), integer()];
    if (tag % 8 === 2) fields[tag >> 3] = bytes.toString("utf8", at, (at += value));
  }
  return fields;
}

const isMounted = (path) => spawnSync("mountpoint", ["-q", path]).status === 0;

// The kubelet repeats a call whose answer it has not got, so each must succeed when its work is already done.
const METHODS = {
  NodeGetInfo: () => [0x0a, 4, ...Buffer.from("node")],
  NodeGetCapabilities: () => [],
  NodePublishVolume({ 4: target }) {
    mkdirSync(target, { recursive: true });
    if (!isMounted(target)) execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "scratch", target]);
    return [];
  },
  NodeUnpublishVolume({ 2: target }) {
    if (isMounted(target)) execFileSync("umount", [target]);
    if (existsSync(target)) rmdirSync(target);
    return [];
  },
};

createServer(async (request, response) => {
  const method = METHODS[request.url.split("/").at(-1)];
  const fields = fieldsOf(Buffer.concat(await request.toArray()).subarray(5));
  const fail = (code, words) =>
    response.writeHead(200, { "grpc-status": code, "grpc-message": encodeURIComponent(words) }).end();
  response.setHeader("content-type", "application/grpc");
  if (!method) return fail(UNIMPLEMENTED, request.url);
  try {
    const answer = method(fields);
    response.addTrailers({ "grpc-status": 0 });
    response.end(Buffer.from([0, 0, 0, 0, answer.length, ...answer]));
  } catch (error) {
    fail(INTERNAL, error.message);
  }
}).listen(process.argv[2]);
