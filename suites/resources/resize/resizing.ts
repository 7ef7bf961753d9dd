import {
  containerCgroup,
  eventually,
  expect,
  parseQuantity,
  type Pod,
  type Requirements,
  type Resources,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { expectCgroup, sized, type Size } from "../sizes.js";

export const RESIZE_GATE: Requirements = { versions: ">=1.27", gates: ["InPlacePodVerticalScaling"] };

/** Until 1.32 a pod's status could lag a resize by minutes, and nothing told when one was done. */
export const RESIZE: Requirements = { ...RESIZE_GATE, versions: ">=1.32" };

/** The kubelet refuses to change the memory request of a container that may swap, unless that restarts it. */
export const NO_SWAP: Requirements = { assumes: { kubelet: { memorySwap: { swapBehavior: "NoSwap" } } } };

export const START: Size = sized(["60m", "300m"], ["8Mi", "48Mi"]);
export const LARGER: Size = sized(["90m", "400m"], ["12Mi", "64Mi"]);

/** Where a resize stands: Deferred, Infeasible, InProgress, Error or "none". Before 1.33 a field said so. */
export function resizeState({ conditions = [], resize }: NonNullable<Pod["status"]>): string {
  const find = (type: string): { reason?: string } | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === "True");
  const [pending, inProgress] = [find("PodResizePending"), find("PodResizeInProgress")];
  return pending?.reason ?? (inProgress && (inProgress.reason ?? "InProgress")) ?? (resize || "none");
}

/** A kubelet may take up a resize only with the pod's next sync, which has a jitter of half its period. */
function withSync(node: TestNode): { within: number } {
  return { within: 60 + 1.5 * node.periods.sync };
}

export function untilResizeIs(node: TestNode, pod: TestPod, state: string): Promise<unknown> {
  const isThere = async (): Promise<unknown> => expect(resizeState(await pod.status()), "its state").to.equal(state);
  return eventually(`the resize of ${pod.name} is ${state}`, isThere, withSync(node));
}

function amounts({ requests = {}, limits = {} }: Size): object {
  const parsed = (resources: Resources): object =>
    Object.fromEntries(Object.entries(resources).map(([name, text]) => [name, parseQuantity(text)]));
  return { requests: parsed(requests), limits: parsed(limits) };
}

export async function expectReported(pod: TestPod, container: string, size: Size): Promise<void> {
  const { resources = {} } = await pod.containerStatus(container);
  expect(amounts(resources), `the resources in its status, ${JSON.stringify(resources)}`).to.deep.equal(amounts(size));
}

/** Waits until the status says that a container has this size after so many restarts. Its cgroup must then agree. */
export async function expectResized(
  node: TestNode,
  pod: TestPod,
  container: string,
  size: Size,
  restarts = 0,
): Promise<void> {
  const isDone = async (): Promise<void> => {
    await expectReported(pod, container, size);
    expect(resizeState(await pod.status()), "the state of the resize").to.equal("none");
    const { restartCount, state } = await pod.containerStatus(container);
    expect(restartCount, "its restarts").to.equal(restarts);
    expect(state, "its state").to.have.property("running");
  };
  await eventually(`${container} is reported as resized`, isDone, withSync(node));
  await expectCgroup(node, "the resized container", await containerCgroup(pod, container), size);
}
