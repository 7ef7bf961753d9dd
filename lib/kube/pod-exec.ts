import { once } from "node:events";
import { stringify } from "node:querystring";
import type { WebSocket } from "ws";
import type { ExecResult } from "../base/exec.js";
import { statusIn } from "./api-error.js";
import type { Connection } from "./connection.js";
import { openSocket } from "./socket.js";

const PROTOCOLS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];
/** The first byte of each message. */
const [STDIN, STDOUT, STDERR, STATUS] = [0, 1, 2, 3];
const MESSAGE_BYTES = 32 * 1024;

export interface ExecTarget {
  namespace: string;
  pod: string;
  container: string;
}

export function execPath({ namespace, pod }: ExecTarget): string {
  return `/api/v1/namespaces/${namespace}/pods/${pod}/exec`;
}

export async function execInPod(
  connection: Connection,
  target: ExecTarget,
  command: string[],
  signal: AbortSignal,
  input?: Uint8Array,
): Promise<ExecResult> {
  const messages: Buffer[] = [];
  const received = (channel: number): string =>
    Buffer.concat(messages.filter(([first]) => first === channel).map((each) => each.subarray(1))).toString();
  const listen = (socket: WebSocket): void =>
    void socket.on("message", (message: Buffer) => {
      messages.push(message);
      // Some servers never answer a closing handshake.
      if (message[0] === STATUS && statusIn(received(STATUS))) setImmediate(() => socket.terminate());
    });
  const query = stringify({
    ...(input && { stdin: true }),
    stdout: true,
    stderr: true,
    command,
    container: target.container,
  });
  const socket = await openSocket(connection, `${execPath(target)}?${query}`, PROTOCOLS, listen, signal);
  try {
    for (let at = 0; input && at < input.length; at += MESSAGE_BYTES)
      socket.send(Buffer.concat([Buffer.of(STDIN), input.subarray(at, at + MESSAGE_BYTES)]));
    if (socket.readyState !== socket.CLOSED) await once(socket, "close", { signal });
  } finally {
    socket.terminate();
  }

  const ending = statusIn(received(STATUS));
  if (!ending) throw new Error("the connection closed before the command ended");
  const { status, details, message } = ending;
  const exitCode = status === "Success" ? 0 : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (exitCode === undefined) throw new Error(message);
  return { exitCode: Number(exitCode), stdout: received(STDOUT), stderr: received(STDERR) };
}
