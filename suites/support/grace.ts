import { check } from "nodeproof";

/** The grace period that `checkGrace` expects. */
export const GRACE_SECONDS = 10;

/**
 * Checks a measured grace period. The last sign of life comes up to 0.2 s before SIGKILL, and the runtime starts a process
 * for each signal that it sends, which takes a busy node a second or two.
 */
export function checkGrace(seconds: number): void {
  check("seconds of grace", seconds, (it) => it.to.be.within(GRACE_SECONDS - 1, GRACE_SECONDS + 3));
}
