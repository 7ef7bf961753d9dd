import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, type Duplex } from "node:stream";
import { HostError, messageOf } from "../../base/errors.js";
import { assertArguments } from "../declare/arguments.js";
import type { TestNode } from "../handles/test-node.js";
import { relayCommand, SocketRelay, type RelayMode } from "./socket-relay.js";

/** A Unix socket that a spec has opened. It is closed after the spec, if not before. */
export interface OpenSocket {
  /** Where it listens: on this machine for `forwardSocket`, and on the node for `serveSocket`. */
  path: string;
  /** Cuts its connections and removes it. */
  close: () => Promise<void>;
}

const FIXES: Record<RelayMode, string> = {
  listen: "Name a free path in a folder that exists.",
  loopback: "End the program on the node that listens at that port.",
  connect: "Name a socket that a program on the node serves.",
};

async function startRelay(
  node: TestNode,
  mode: RelayMode,
  path: string,
  onConnection?: (connection: Duplex) => void,
): Promise<SocketRelay> {
  const relay = new SocketRelay(await node.pipe(relayCommand(mode, path)), onConnection);
  node.defer(() => relay.close());
  await relay.ready.catch((cause: unknown) => {
    throw new HostError(
      `cannot ${onConnection ? "serve" : "reach"} the socket ${path} on ${node.name}: ${messageOf(cause)}`,
      FIXES[mode],
    );
  });
  return relay;
}

/**
 * Makes a Unix socket of the node reachable from the spec, through one on this machine that only its user may open.
 * Each connection is made anew, so it outlasts a restart of the server. It needs `exclusive` access.
 */
export async function forwardSocket(node: TestNode, pathOnNode: string): Promise<OpenSocket> {
  assertArguments("forwardSocket()", "text", pathOnNode);
  const relay = await startRelay(node, "connect", pathOnNode);
  const folder = await mkdtemp(join(tmpdir(), "nodeproof-"));
  const path = join(folder, "socket");
  // Each side learns of a broken connection from its own end of it.
  const server = createServer({ allowHalfOpen: true }, (local) => pipeline(local, relay.connect(), local, () => {}));
  const close = async (): Promise<void> => {
    server.close();
    await relay.close();
    await rm(folder, { recursive: true, force: true });
  };
  node.defer(close);
  await once(server.listen(path), "listening");
  return { path, close };
}

/** Listens at a Unix socket on the node, and hands each connection to the spec. It needs `exclusive` access. */
export async function serveSocket(
  node: TestNode,
  pathOnNode: string,
  onConnection: (connection: Duplex) => void,
): Promise<OpenSocket> {
  assertArguments("serveSocket()", "text", pathOnNode);
  assertArguments("serveSocket()", "a function", onConnection);
  const relay = await startRelay(node, "listen", pathOnNode, onConnection);
  return { path: pathOnNode, close: () => relay.close() };
}

/** The same at a TCP port of the node's loopback address, for a client that cannot dial a Unix socket. */
export async function serveLoopback(
  node: TestNode,
  port: number,
  onConnection: (connection: Duplex) => void,
): Promise<Pick<OpenSocket, "close">> {
  const relay = await startRelay(node, "loopback", String(port), onConnection);
  return { close: () => relay.close() };
}
