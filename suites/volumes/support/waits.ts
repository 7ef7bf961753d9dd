import { eventually, expect, type Pod, type TestNode, type TestPod } from "nodeproof";
import { filesIn, textsOf, type Files } from "./files.js";

/** It asks for a refresh each time, because one may come before the kubelet has heard of the object's change. */
export function untilRefreshed(pod: TestPod, paths: string[], texts: Record<string, string>): Promise<Files> {
  return eventually(`the volumes of ${pod.name} are refreshed`, async () => {
    await pod.resync();
    const files = await filesIn(pod, paths);
    expect(textsOf(files), "their files").to.deep.equal(texts);
    return files;
  });
}

/** Waits for an event that says why this volume could not be set up. */
export function untilMountFails(pod: TestPod, volume: string, reason: string): Promise<void> {
  const isReported = async (): Promise<void> => {
    const failures = (await pod.events()).filter((event) => event.reason === "FailedMount");
    const messages = failures.map(({ message = "" }) => message).filter((text) => text.includes(`volume "${volume}"`));
    expect(messages.join("\n"), "its FailedMount events").to.include(reason);
  };
  return eventually(`volume ${volume} of ${pod.name} fails`, isReported);
}

/** Submits a pod that will wait for a volume. Its deletion is forced, which spares old kubelets two minutes. */
export async function submitBlocked(node: TestNode, manifest: Pod): Promise<TestPod> {
  const pod = await node.submit(manifest);
  node.defer(() => pod.delete(0));
  return pod;
}

/** Waits until the kubelet has reported the container as one that has never run, and returns why. */
export function untilWaiting(pod: TestPod, reason: string, container?: string): Promise<string> {
  const waits = async (): Promise<string> => {
    const { state, lastState } = await pod.containerStatus(container);
    expect(state, "its state").to.have.nested.property("waiting.reason", reason);
    expect(lastState?.terminated, "an earlier run").to.equal(undefined);
    return state?.waiting?.message ?? "";
  };
  return eventually(`a container of ${pod.name} waits with ${reason}`, waits);
}
