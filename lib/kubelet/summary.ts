// The Summary API, k8s.io/kubelet/pkg/apis/stats/v1alpha1. A kubelet may leave out nearly anything.

/** For how long some or all tasks have stalled: in microseconds, and in percent of the last 10, 60 and 300 seconds. */
type PsiStats = Record<"some" | "full", Record<"total" | "avg10" | "avg60" | "avg300", number>>;

/** CPU use, as a rate and as a total. */
export interface CpuStats {
  time: string;
  usageNanoCores?: number;
  usageCoreNanoSeconds?: number;
  psi?: PsiStats;
}

/** Memory use, of which eviction goes by the working set. */
export interface MemoryStats {
  time: string;
  availableBytes?: number;
  usageBytes?: number;
  workingSetBytes?: number;
  rssBytes?: number;
  pageFaults?: number;
  majorPageFaults?: number;
  psi?: PsiStats;
}

/** Swap use. */
export interface SwapStats {
  time: string;
  swapUsageBytes?: number;
  swapAvailableBytes?: number;
}

/** The bytes and inodes of a file system, or of what one user has in it. */
export interface FsStats {
  time: string;
  availableBytes?: number;
  capacityBytes?: number;
  usedBytes?: number;
  inodesFree?: number;
  inodes?: number;
  inodesUsed?: number;
}

/** The traffic of one network interface. */
export interface InterfaceStats {
  name: string;
  rxBytes?: number;
  rxErrors?: number;
  txBytes?: number;
  txErrors?: number;
}

/** The traffic of the default interface, and of each one. */
export interface NetworkStats extends InterfaceStats {
  time: string;
  interfaces?: InterfaceStats[];
}

/** The use of one of a pod's volumes. */
export interface VolumeStats extends FsStats {
  name: string;
  pvcRef?: { name: string; namespace: string };
}

interface UsageStats {
  startTime: string;
  cpu?: CpuStats;
  memory?: MemoryStats;
  swap?: SwapStats;
  io?: { time: string; psi?: PsiStats };
}

/** The Summary's entry for a container. */
export interface ContainerStats extends UsageStats {
  name: string;
  rootfs?: FsStats;
  logs?: FsStats;
}

/** The Summary's entry for a pod. */
export interface PodStats extends UsageStats {
  podRef: { name: string; namespace: string; uid: string };
  containers?: ContainerStats[];
  network?: NetworkStats;
  volume?: VolumeStats[];
  "ephemeral-storage"?: FsStats;
  process_stats?: { process_count?: number };
}

/** The Summary's entry for the node. */
export interface NodeStats extends UsageStats {
  nodeName: string;
  systemContainers?: ContainerStats[];
  network?: NetworkStats;
  fs?: FsStats;
  runtime?: { imageFs?: FsStats; containerFs?: FsStats };
  rlimit?: { time: string; maxpid?: number; curproc?: number };
}

/** The kubelet's answer at /stats/summary. */
export interface Summary {
  node: NodeStats;
  pods: PodStats[];
}
