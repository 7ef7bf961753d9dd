// Evidence that the eviction loop has had its chance. After an eviction it may pause for up to 30 s, so time is none.
import { eventually, expect, pods, present, type Pod, type Pressure, type TestNode } from "nodeproof";

/** An admitted pod may be evicted at the next pass, so the answer is in its events. Another rejection is no answer. */
export async function admissionUnder(node: TestNode, manifest: Pod, { condition }: Pressure): Promise<string> {
  const pod = await node.submit(manifest);
  return eventually(`the kubelet decides on ${pod.name}`, async () => {
    const events = await pod.events();
    const answers = events.flatMap(({ reason, message = "", involvedObject }) => {
      if (message.includes("The node had condition") && message.includes(condition)) return `rejected as ${reason}`;
      return involvedObject.fieldPath || message.includes("The node was low on resource") ? "admitted" : [];
    });
    return present(answers[0], `an answer among the events [${events.map(({ reason }) => reason).join()}]`);
  });
}

/**
 * After an eviction, waits for a pass that finds the pressure gone. The Node's status may have missed a short pressure
 * altogether, but admission follows each pass at once.
 */
export function untilRelieved(node: TestNode, pressure: Pressure): Promise<void> {
  const isRelieved = async (): Promise<void> => {
    expect((await node.condition(pressure.condition)).status, pressure.condition).to.equal("False");
    expect(await admissionUnder(node, pods.idle({ name: "newcomer" }), pressure), "a new pod").to.equal("admitted");
  };
  return eventually(`a pass finds no ${pressure.condition}`, isRelieved, { within: 90 });
}

/** Under lasting pressure, waits until a pass has reclaimed what it can and has gone on to rank the pods. */
export async function untilRanked(node: TestNode, signal: string, passes = 1): Promise<void> {
  const rankings = async (): Promise<number> =>
    (await node.metrics()).total("kubelet_eviction_stats_age_seconds_count", { eviction_signal: signal });
  const before = await rankings();
  const haveRanked = async (): Promise<unknown> =>
    expect((await rankings()) - before, "the passes since").to.be.at.least(passes);
  await eventually("the kubelet has ranked its pods for eviction", haveRanked, { within: 90 });
}
