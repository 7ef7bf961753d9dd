import { consistently, eventually, expect, uniqueName, type Pressure, type TestNode, type TestPod } from "nodeproof";
import { consume, consumer, runMeasured, untilEvicted } from "../support/consumers.js";

export const CRITICAL = { priorityClassName: "system-node-critical" } as const;

/** The loop sleeps for its period between passes. This is for the work of a few, and for times in whole seconds. */
export const PASSES_SECONDS = 4;

export async function priorityClass(node: TestNode, value: number): Promise<{ priorityClassName: string }> {
  const name = uniqueName("priority");
  await node.create("/apis/scheduling.k8s.io/v1/priorityclasses", { metadata: { name }, value });
  return { priorityClassName: name };
}

export function untilCondition(node: TestNode, type: string, status: "True" | "False", within = 60): Promise<void> {
  const check = async (): Promise<void> => void expect((await node.condition(type)).status).to.equal(status);
  return eventually(`${type} is ${status}`, check, { within });
}

/** Keeps the node under pressure with a pod that the kubelet may not evict, and returns that pod. */
export async function holdPressure(node: TestNode, pressure: Pressure): Promise<TestPod> {
  await pressure.arm(node);
  const [holder] = await runMeasured(node, consumer({ name: "critical", spec: CRITICAL }));
  await consume(holder, pressure);
  await untilCondition(node, pressure.condition, "True");
  return holder;
}

/** Waits for an eviction and plots the signal meanwhile. Returns the pod's message. */
export async function plotEviction(
  node: TestNode,
  pressure: Pressure,
  threshold: number,
  victim: TestPod,
  cause: () => Promise<void>,
): Promise<string> {
  const plot = node.plot(pressure.signal, pressure.unit, threshold);
  const sample = async (): Promise<void> => {
    const available = pressure.available(await node.summary());
    if (available !== undefined) plot.add(available);
    if ((await node.condition(pressure.condition)).status === "True") plot.mark(pressure.condition);
  };
  await sample();
  await cause();
  const { message = "" } = await untilEvicted(victim, { meanwhile: sample });
  plot.mark("evicted");
  await sample();
  return message;
}

/** An event shows an eviction before the status does. */
export function expectSurvival(survivors: TestPod[], hold: Parameters<typeof consistently>[2]): Promise<void> {
  const survive = async (): Promise<void> => {
    for (const pod of survivors) {
      const evictions = (await pod.events()).filter(({ reason }) => reason === "Evicted");
      expect(evictions.map(({ message }) => message).join(), `the eviction of ${pod.name}`).to.equal("");
      expect((await pod.status()).phase, `the phase of ${pod.name}`).to.equal("Running");
    }
  };
  return consistently("no other pod is evicted", survive, hold);
}
