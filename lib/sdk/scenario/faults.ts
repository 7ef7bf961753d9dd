import { setTimeout as sleep } from "node:timers/promises";
import type { Step } from "../../model/scenario.js";
import type { TestNode } from "../handles/test-node.js";

/** How long the kubelet or the runtime stays away, so that what was under way goes on without it. */
const OUTAGE_MS = 2000;

type Outage = [begin: () => Promise<void>, end: () => Promise<void>];

function outageOf({ kubelet, runtime }: TestNode, step: Step): Outage | undefined {
  if (step.do === "freeze the kubelet")
    return [() => kubelet.freeze(), () => (step.then ? kubelet.kill() : kubelet.thaw())];
  if (step.do === "restart the kubelet" || step.do === "lose the sandbox" || step.while === "the kubelet is stopped")
    return [() => kubelet.stop(), () => kubelet.start()];
  if (step.do === "restart the runtime" || step.while === "the runtime is stopped")
    return [() => runtime.stop(), () => runtime.start()];
  return step.while && [() => kubelet.freeze(), () => kubelet.thaw()];
}

/** Does what a step does to the kubelet or the runtime, and the work in the midst of that. */
export async function withFault(node: TestNode, step: Step, work: () => Promise<void>): Promise<void> {
  if (step.do === "kill the kubelet") await node.kubelet.kill();
  if (step.do === "kill the runtime") await node.runtime.kill();
  const outage = outageOf(node, step);
  if (!outage) return work();
  const [begin, end] = outage;
  await begin();
  await work();
  await sleep(OUTAGE_MS);
  await end();
}
