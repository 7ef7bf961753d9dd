import { eventually, expect, type TestPod } from "nodeproof";

/** Waits until a container has logged this text, and returns its log. That costs the node far less than an exec. */
export function untilLogged(pod: TestPod, text: string, container?: string): Promise<string> {
  return eventually(`${container ?? pod.name} has logged ${JSON.stringify(text)}`, async () => {
    const log = await pod.logs(container);
    expect(log, "its log").to.include(text);
    return log;
  });
}
