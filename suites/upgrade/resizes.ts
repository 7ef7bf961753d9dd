// Pods whose size is in the kubelet's state files, and no longer in what they were created with.
import {
  allocatableOf,
  containerCgroup,
  eventually,
  expect,
  restartingPod,
  type TestNode,
  type TestPod,
} from "nodeproof";
import { MiB } from "../support/units.js";
import type { Facts, Resident } from "./history.js";
import { limitsOf, named, onBothSides, remove, resident } from "./workloads.js";

const GATE = "InPlacePodVerticalScaling";
const SMALL = { requests: { cpu: "60m", memory: "8Mi" }, limits: { cpu: "300m" } };

async function canResize(node: TestNode): Promise<boolean> {
  if (!onBothSides(node, ">=1.33")) return false;
  const gates = (await node.configz()).featureGates as Record<string, boolean> | undefined;
  return gates?.[GATE] ?? gates?.AllBeta ?? true;
}

async function pendingReason(pod: TestPod): Promise<string> {
  const { conditions = [] } = await pod.status();
  return conditions.find(({ type, status }) => type === "PodResizePending" && status === "True")?.reason ?? "none";
}

function untilCpuLimit(node: TestNode, pod: TestPod, cpu: string, cpus: number): Promise<void> {
  const isResized = async (): Promise<void> => {
    expect((await pod.containerStatus()).resources?.limits?.cpu, "the limit in its status").to.equal(cpu);
    const wanted = (await node.configz()).cpuCFSQuota === false ? Infinity : cpus;
    expect((await containerCgroup(pod)).cpuLimit, "the limit of its cgroup").to.equal(wanted);
  };
  return eventually(`${pod.name} is resized`, isResized, { within: 60 + 1.5 * node.periods.sync });
}

/** One pod has been resized, and waits for room to grow again. It gets that room at the end. */
export async function resizing(node: TestNode): Promise<Resident[]> {
  if (!(await canResize(node))) return [];
  const memory = `${Math.floor((0.6 * (await allocatableOf(node, "memory"))) / MiB)}Mi`;
  const [pod, large] = await Promise.all([
    node.run(named("resizing", restartingPod(SMALL))),
    node.run(named("large", restartingPod({ requests: { memory } }))),
  ]);
  await pod.resize("main", { requests: { cpu: "90m" }, limits: { cpu: "400m" } });
  await untilCpuLimit(node, pod, "400m", 0.4);
  await pod.resize("main", { requests: { memory }, limits: { cpu: "500m" } });
  await eventually("the resize is deferred", async () => expect(await pendingReason(pod)).to.equal("Deferred"), {
    within: 60 + 1.5 * node.periods.sync,
  });
  const facts = async (): Promise<Facts> => ({ ...(await limitsOf(pod)), "pending resize": await pendingReason(pod) });
  const leave = async (): Promise<void> => {
    await large.untilGone();
    await pod.resync();
    await untilCpuLimit(node, pod, "500m", 0.5);
    await remove(pod);
  };
  return [resident(pod, { facts, leave }), resident(large)];
}
