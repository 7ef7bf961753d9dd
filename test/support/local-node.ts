import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Duplex } from "node:stream";
import type { TestNode } from "../../lib/sdk/handles/test-node.js";

/** This machine as the node of each test in a block, so that the relay of sockets is the real one. */
export function useLocalNode(): { node: TestNode; pathOf: (name: string) => string } {
  const deferred: (() => unknown)[] = [];
  let folder: string;

  beforeEach(() => {
    const made = (folder = mkdtempSync(join(tmpdir(), "sockets-")));
    deferred.push(() => rmSync(made, { recursive: true }));
  });

  afterEach(async () => {
    for (const undo of deferred.splice(0).reverse()) await undo();
  });

  const node = {
    name: "worker",
    defer: (undo: () => unknown) => deferred.push(undo),
    pipe([program = "", ...args]: string[]) {
      const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
      return Promise.resolve(Duplex.from({ readable: child.stdout, writable: child.stdin }));
    },
  } as unknown as TestNode;
  return { node, pathOf: (name) => join(folder, name) };
}
