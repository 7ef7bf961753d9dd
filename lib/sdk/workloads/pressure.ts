import { expect } from "chai";
import type { Summary } from "../../kubelet/summary.js";
import { parseQuantity } from "../../parse/quantity.js";
import { present } from "../checks/present.js";
import type { Requirements } from "../declare/requirements.js";
import type { TestNode } from "../handles/test-node.js";
import { eventually } from "../waits/waits.js";
import { holdMemory, holdProcesses } from "./commands.js";
import { allocatableOf, capacityOf } from "./node-readings.js";

const MiB = 1024 * 1024;

/** One eviction signal, and a bounded way to make it cross a threshold. Needs `exclusive`. */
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
const NO_THRESHOLDS: Record<string, unknown> = {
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

/** Sets the threshold a little below the memory that the node has free. */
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
      const { capacity = {} } = (await node.object()).status ?? {};
      const hugePages = Object.entries(capacity).filter(([name]) => name.startsWith("hugepages-"));
      const left = hugePages.reduce((bytes, [, size]) => bytes - parseQuantity(size), allocatable);
      expect(await allocatableOf(node, "memory")).to.equal(Math.max(0, left));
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

/** Fills a small disk of the kubelet's own. */
export const DISK_BYTES: Pressure = {
  ...onSmallDisk("nodefs.available", "32Mi"),
  resource: "ephemeral-storage",
  unit: "bytes",
  headroom: 32 * MiB,
  available: ({ node }) => node.fs?.availableBytes,
  use: (bytes) => `head -c ${bytes} /dev/zero >>/scratch/file`,
};

/** Uses up the inodes of a small disk of the kubelet's own. */
export const DISK_INODES: Pressure = {
  ...onSmallDisk("nodefs.inodesFree", "1200"),
  resource: "inodes",
  unit: "count",
  headroom: 800,
  available: ({ node }) => node.fs?.inodesFree,
  use: (count) => `cd $(mktemp -d /scratch/XXXXXX); seq ${count} | xargs touch`,
};

/** The kernel counts processes for the whole host, so no other spec may run meanwhile. */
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
