import { eventually, expect, type TestPod } from "nodeproof";

/** Waits until a deleted pod is gone, and returns the final phase that it was given before. */
export async function finalPhase(pod: TestPod): Promise<string | undefined> {
  await pod.untilGone();
  const isFinal = (): string | undefined => {
    const phase = pod.history().latest().status?.phase;
    expect(phase, "its phase").to.be.oneOf(["Succeeded", "Failed"]);
    return phase;
  };
  return eventually("its last state is final", isFinal, { within: 15 });
}
