import { check, eventually, expect, parseQuantity, pods, present } from "nodeproof";
import type { Pod, PodOptions, Requirements, Summary, TestNode, TestPod } from "nodeproof";
import { allocatableOf, capacityOf } from "./node.js";
import { MiB } from "./units.js";
import { holdMemory, holdProcesses } from "./workloads.js";

/** One eviction signal, and a bounded way to make it cross a threshold. */
export interface Pressure {
  signal: string;
  /** What the kubelet calls the starved resource. */
  resource: string;
  condition: "MemoryPressure" | "DiskPressure" | "PIDPressure";
  unit: "bytes" | "count";
  requirements: Requirements;
  /** How much pods may use before the threshold is crossed. */
  headroom: number;
  /** Puts the threshold in force where the requirements cannot, and returns it. */
  arm: (node: TestNode) => Promise<number>;
  available: (summary: Summary) => number | undefined;
  /** A command that uses this much more, until its pod ends. */
  use: (amount: number) => string;
}

/** No threshold or delay but the spec's own, whatever config the run is on top of. */
export const NO_THRESHOLDS: Record<string, unknown> = {
  evictionSoft: null,
  evictionSoftGracePeriod: null,
  evictionMinimumReclaim: null,
  evictionMaxPodGracePeriod: null,
};

function podsMemory({ node }: Summary): { availableBytes?: number; workingSetBytes?: number } | undefined {
  return node.systemContainers?.find(({ name }) => name === "pods")?.memory;
}

async function armBelowNow(node: TestNode, pressure: Pressure, kubelet: object = {}): Promise<number> {
  const now = present(pressure.available(await node.summary()), pressure.signal);
  const threshold = now - pressure.headroom;
  await node.kubelet.reconfigure({ kubelet: { evictionHard: { [pressure.signal]: String(threshold) }, ...kubelet } });
  return threshold;
}

export const NODE_MEMORY: Pressure = {
  signal: "memory.available",
  resource: "memory",
  condition: "MemoryPressure",
  unit: "bytes",
  requirements: { kubelet: NO_THRESHOLDS },
  // The node's working set holds page cache too, which moves by tens of MiB.
  headroom: 256 * MiB,
  // Enforcing allocatable would add a second signal with the same threshold.
  arm: (node) => armBelowNow(node, NODE_MEMORY, { enforceNodeAllocatable: ["none"] }),
  available: ({ node }) => node.memory?.availableBytes,
  use: holdMemory,
};

/** Reserves nearly all memory, so that only what pods use matters. */
export const POD_MEMORY: Pressure = {
  ...NODE_MEMORY,
  signal: "allocatableMemory.available",
  headroom: 128 * MiB,
  async arm(node) {
    // This much is left between the threshold and the limit at which the kernel would kill.
    const threshold = 256 * MiB;
    const used = await eventually("the pods' cgroup is measured", async () =>
      present(podsMemory(await node.summary())?.workingSetBytes, "its working set"),
    );
    const allocatable = used + POD_MEMORY.headroom;
    const reserved = (await capacityOf(node, "memory")) - threshold - allocatable;
    await node.kubelet.reconfigure({
      kubelet: {
        kubeReserved: { memory: String(reserved) },
        systemReserved: null,
        enforceNodeAllocatable: ["pods"],
        evictionHard: { "memory.available": String(threshold) },
      },
    });
    await eventually("the node reports what is allocatable", async () => {
      expect(await allocatableOf(node, "memory")).to.equal(allocatable);
    });
    return threshold;
  },
  available: (summary) => podsMemory(summary)?.availableBytes,
};

function onSmallDisk(
  signal: string,
  threshold: string,
): Pick<Pressure, "signal" | "condition" | "requirements" | "arm"> {
  return {
    signal,
    condition: "DiskPressure",
    requirements: { smallDisk: true, kubelet: { ...NO_THRESHOLDS, evictionHard: { [signal]: threshold } } },
    arm: () => Promise.resolve(parseQuantity(threshold)),
  };
}

export const DISK_BYTES: Pressure = {
  ...onSmallDisk("nodefs.available", "32Mi"),
  resource: "ephemeral-storage",
  unit: "bytes",
  headroom: 32 * MiB,
  available: ({ node }) => node.fs?.availableBytes,
  use: (bytes) => `head -c ${bytes} /dev/zero >>/scratch/file`,
};

export const DISK_INODES: Pressure = {
  ...onSmallDisk("nodefs.inodesFree", "1200"),
  resource: "inodes",
  unit: "count",
  headroom: 800,
  available: ({ node }) => node.fs?.inodesFree,
  use: (count) => `cd $(mktemp -d /scratch/XXXXXX); seq ${count} | xargs touch`,
};

export const PIDS: Pressure = {
  signal: "pid.available",
  resource: "pids",
  condition: "PIDPressure",
  unit: "count",
  requirements: { alone: true, kubelet: NO_THRESHOLDS },
  headroom: 400,
  arm: (node) => armBelowNow(node, PIDS),
  available: ({ node: { rlimit } }) => rlimit && Number(rlimit.maxpid) - Number(rlimit.curproc),
  use: holdProcesses,
};

/**
 * An idle pod that can be told to use any of the resources. It fails on SIGTERM, because from 1.27 an evicted pod that
 * exits with 0 has Succeeded.
 */
export function consumer(options: PodOptions = {}): Pod {
  return pods.idle({ name: "consumer", volumes: { scratch: {} }, first: "trap 'exit 143' TERM", ...options });
}

/** Starts pods and waits until the kubelet has measured them, because it ranks a pod without statistics first. */
export function runMeasured<Manifests extends Pod[]>(
  node: TestNode,
  ...manifests: Manifests
): Promise<{ [Index in keyof Manifests]: TestPod }> {
  const start = async (manifest: Pod): Promise<TestPod> => {
    const pod = await node.run(manifest);
    await eventually(`${pod.name} is measured`, async () => {
      expect(await pod.stats()).to.include.keys("memory", "volume");
    });
    return pod;
  };
  return Promise.all(manifests.map(start)) as Promise<{ [Index in keyof Manifests]: TestPod }>;
}

/** Makes a pod use a share of the headroom. It may be evicted before it is done, which is no error. */
export async function consume(pod: TestPod, pressure: Pressure, share = 1.5): Promise<void> {
  await pod.exec(["sh", "-c", pressure.use(pressure.headroom * share)]);
}

/** Like `consume`, for memory or disk, and waits until the pod's own statistics show it. */
export async function consumeMeasured(pod: TestPod, pressure: Pressure, share: number): Promise<void> {
  await consume(pod, pressure, share);
  await eventually(`the usage of ${pod.name} is measured`, async () => {
    const { memory, containers = [], volume = [] } = await pod.stats();
    const readings =
      pressure.resource === "memory"
        ? [memory?.workingSetBytes, containers[0]?.memory?.workingSetBytes]
        : [volume.find(({ name }) => name === "scratch")?.[pressure.unit === "bytes" ? "usedBytes" : "inodesUsed"]];
    for (const used of readings) expect(used ?? 0).to.be.at.least(pressure.headroom * share);
  });
}

/** By default it allows for an earlier victim, on whose clean-up the kubelet may spend 30 s. `name` is the check's. */
export function untilEvicted(
  pod: TestPod,
  {
    meanwhile,
    within = 90,
    name = "the pod's state",
  }: { meanwhile?: () => Promise<void>; within?: number; name?: string } = {},
): Promise<NonNullable<Pod["status"]>> {
  const isEvicted = async (): Promise<NonNullable<Pod["status"]>> => {
    await meanwhile?.();
    const status = await pod.status();
    check(name, `${status.phase}, ${status.reason ?? "with no reason"}`, (it) => it.to.equal("Failed, Evicted"));
    return status;
  };
  return eventually(`${pod.name} is evicted`, isEvicted, { within });
}
