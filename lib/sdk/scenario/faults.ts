import { setTimeout as sleep } from "node:timers/promises";
import { outageOf, type Outage, type Step } from "../../model/scenario.js";
import type { Fault } from "../drivers/faults.js";
import type { Surroundings } from "./surroundings.js";

/** How long an outage lasts, so that what was under way goes on in it. */
const OUTAGE_MS = 2000;
/** The calls that change something. Failing the others is what a stopped runtime does. */
const RUNTIME_CHANGES = [
  ...["RunPodSandbox", "StopPodSandbox", "RemovePodSandbox"],
  ...["CreateContainer", "StartContainer", "UpdateContainerResources", "StopContainer", "RemoveContainer"],
];
const CSI_CHANGES = ["NodeStageVolume", "NodePublishVolume", "NodeUnpublishVolume", "NodeUnstageVolume"];
const DRA_CHANGES = ["NodePrepareResources", "NodeUnprepareResources"];
const FAILED = { fail: "Internal" } as const;
const LOST = { loseAnswer: "DeadlineExceeded" } as const;

/** Each begins an outage, and gives what ends it. */
type Beginning = (surroundings: Surroundings, step: Step) => Promise<Ending> | Ending;
type Ending = () => unknown;

function upsetRuntime(fault: typeof FAILED | typeof LOST): Beginning {
  return ({ runtime }) => runtime!.calls.inject({ method: RUNTIME_CHANGES, ...fault }).lift;
}

function upsetDrivers(fault: typeof FAILED | typeof LOST): Beginning {
  return ({ csi, dra }) => {
    const aimedAt = (method: string[]): Fault<unknown> => ({ method, ...fault });
    const injected = [csi?.calls.inject(aimedAt(CSI_CHANGES)), dra?.calls.inject(aimedAt(DRA_CHANGES))];
    return () => injected.forEach((it) => it?.lift());
  };
}

const BEGINNINGS: Record<Outage, Beginning> = {
  "the kubelet is stopped": ({ node: { kubelet } }) => kubelet.stop().then(() => () => kubelet.start()),
  "the kubelet is frozen": ({ node: { kubelet } }, step) =>
    kubelet.freeze().then(() => () => ("then" in step && step.then ? kubelet.kill() : kubelet.thaw())),
  "the kubelet is cut off": ({ api }) => (api!.partition("reset"), api!.heal),
  "the runtime is stopped": ({ node: { runtime } }) => runtime.stop().then(() => () => runtime.start()),
  "the runtime fails its calls": upsetRuntime(FAILED),
  "the runtime loses its answers": upsetRuntime(LOST),
  async "the drivers are stopped"({ drivers }) {
    await Promise.all(drivers.map((driver) => driver.stop()));
    return () => Promise.all(drivers.map((driver) => driver.start()));
  },
  "the drivers fail their calls": upsetDrivers(FAILED),
  "the drivers lose their answers": upsetDrivers(LOST),
};

/** Steps with the same key can share one fault. */
export function faultKeyOf(step: Step): string {
  return `${outageOf(step) ?? step.do}${"then" in step && step.then ? `, ${step.then}` : ""}`;
}

/** Does what a step does to the node, and the work in the midst of that. */
export async function withFault(surroundings: Surroundings, step: Step, work: () => Promise<void>): Promise<void> {
  const { node } = surroundings;
  if (step.do === "reboot the node") return node.reboot(() => work().then(() => surroundings.serveAgain()));
  if (step.do === "kill the kubelet") await node.kubelet.kill();
  if (step.do === "kill the runtime") await node.runtime.kill();
  const outage = outageOf(step);
  if (!outage) return work();
  const end = await BEGINNINGS[outage](surroundings, step);
  await work();
  await sleep(OUTAGE_MS);
  await end();
}
