import { eventually, expect, pods, type KubeEvent, type Pod, type TestPod } from "nodeproof";
import { untilLogged } from "../support/logs.js";

/** An idle pod that logs its image's marker. */
export function podOf(image: string, imagePullPolicy: "Always" | "IfNotPresent" | "Never"): Pod {
  return pods.idle({ first: 'echo "marker: $(cat /marker)"', container: { image, imagePullPolicy } });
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

export async function markerOf(pod: TestPod): Promise<string> {
  return (await untilLogged(pod, "marker: ")).replace("marker: ", "").trimEnd();
}
