import { poll } from "../base/poll.js";
import type { NodeShell } from "./node-shell.js";

const SECONDS = 90;

function isPending({ message }: Error): boolean {
  return !/ECONNREFUSED|ENOENT|is not running|no such container/i.test(message);
}

/** Repeats a step of the harness on a node that may be slow, but not on one that is gone. */
export function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  return poll(attempt, { patience: SECONDS, isPending });
}

/** A node that was restarted to repair it may still be on its way up. */
export async function untilBooted(shell: NodeShell): Promise<void> {
  await patiently(() => shell.sh("systemctl is-active containerd"));
}
