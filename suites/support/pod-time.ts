import type { TestPod } from "nodeproof";

/** The node's clock in whole seconds, rounded down, as a running container reads it. */
export async function podTime(pod: TestPod): Promise<number> {
  return Number(await pod.sh("date +%s"));
}
