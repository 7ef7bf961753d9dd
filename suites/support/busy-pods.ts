import { AWAIT_IDLE, busyPod, type Pod } from "nodeproof";

/** The CPU limit of a `busyPod` that is given none. */
export const BUSY_CORES = 0.1;

/** A command that ends the load of a busy pod. */
export const END_LOAD: string = `${AWAIT_IDLE}; kill $(cat /tmp/busy.pid)`;

/** A crowded host may give a pod less than BUSY_CORES, and a limit that is not reached throttles nothing. */
export function throttledPod(then = ""): Pod {
  return busyPod(0.02, then);
}
