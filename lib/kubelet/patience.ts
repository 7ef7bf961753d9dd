import { poll } from "../base/poll.js";
import { slowdownAt } from "./clocks.js";
import type { NodeShell } from "./node-shell.js";

const SECONDS = 90;
const INTERVAL_MS = 500;

function isPending({ message }: Error): boolean {
  return !/ECONNREFUSED|ENOENT|is not running|no such container/i.test(message);
}

/** Repeats a step of the harness on a node that may be slow, but not on one that is gone. */
export function patiently<T>(attempt: () => Promise<T>, timeoutScale: number): Promise<T> {
  const timeoutMs = SECONDS * timeoutScale * 1000;
  return poll(attempt, { timeoutMs, intervalMs: INTERVAL_MS * slowdownAt(timeoutScale), isPending });
}

/** A node that was restarted to repair it may still be on its way up. */
export async function untilBooted(shell: NodeShell, timeoutScale: number): Promise<void> {
  await patiently(() => shell.sh("systemctl is-active containerd"), timeoutScale);
}
