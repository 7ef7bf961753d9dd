import { HostError } from "../base/errors.js";
import { poll } from "../base/poll.js";
import type { NodeShell } from "./node-shell.js";

const SECONDS = 90;

function isPending(error: Error): boolean {
  return !(error instanceof HostError && error.isGone);
}

/** Repeats a step of the harness on a node that may be slow, but not on one that is gone. */
export function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  return poll(attempt, { patience: SECONDS, isPending });
}

/** A node that was restarted to repair it may still be on its way up. */
export async function untilBooted(shell: NodeShell): Promise<void> {
  await patiently(() => shell.sh("systemctl is-active containerd"));
}
