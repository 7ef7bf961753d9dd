import { eventually, expect, pods, type KubeEvent, type Pod, type TestPod } from "nodeproof";

export function podOf(image: string, imagePullPolicy: "Always" | "IfNotPresent" | "Never"): Pod {
  return pods.idle({ container: { image, imagePullPolicy } });
}

/** The events of a container's start, once the last of them is there. */
export function startEvents(pod: TestPod): Promise<KubeEvent[]> {
  return eventually("the Started event arrives", async () => {
    const events = (await pod.events()).filter(({ involvedObject }) => involvedObject.fieldPath);
    expect(reasonsOf(events)).to.include("Started");
    return events;
  });
}

export function reasonsOf(events: KubeEvent[]): (string | undefined)[] {
  return events.map(({ reason }) => reason);
}

export function untilPulling(pod: TestPod): Promise<unknown> {
  const isPulling = async (): Promise<unknown> => expect(reasonsOf(await pod.events())).to.include("Pulling");
  return eventually(`${pod.name} is pulling`, isPulling);
}

export function markerOf(pod: TestPod): Promise<string> {
  return pod.sh("cat /marker");
}
