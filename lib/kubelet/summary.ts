// The Summary API, k8s.io/kubelet/pkg/apis/stats/v1alpha1. A kubelet may leave out nearly anything.

export interface CpuStats {
  time: string;
  usageNanoCores?: number;
  usageCoreNanoSeconds?: number;
}

export interface MemoryStats {
  time: string;
  availableBytes?: number;
  usageBytes?: number;
  workingSetBytes?: number;
  rssBytes?: number;
  pageFaults?: number;
  majorPageFaults?: number;
}

export interface SwapStats {
  time: string;
  swapUsageBytes?: number;
  swapAvailableBytes?: number;
}

export interface FsStats {
  time: string;
  availableBytes?: number;
  capacityBytes?: number;
  usedBytes?: number;
  inodesFree?: number;
  inodes?: number;
  inodesUsed?: number;
}

export interface InterfaceStats {
  name: string;
  rxBytes?: number;
  rxErrors?: number;
  txBytes?: number;
  txErrors?: number;
}

export interface NetworkStats extends InterfaceStats {
  time: string;
  interfaces?: InterfaceStats[];
}

export interface VolumeStats extends FsStats {
  name: string;
  pvcRef?: { name: string; namespace: string };
}

interface UsageStats {
  startTime: string;
  cpu?: CpuStats;
  memory?: MemoryStats;
  swap?: SwapStats;
}

export interface ContainerStats extends UsageStats {
  name: string;
  rootfs?: FsStats;
  logs?: FsStats;
}

export interface PodStats extends UsageStats {
  podRef: { name: string; namespace: string; uid: string };
  containers?: ContainerStats[];
  network?: NetworkStats;
  volume?: VolumeStats[];
  "ephemeral-storage"?: FsStats;
  process_stats?: { process_count?: number };
}

export interface NodeStats extends UsageStats {
  nodeName: string;
  systemContainers?: ContainerStats[];
  network?: NetworkStats;
  fs?: FsStats;
  runtime?: { imageFs?: FsStats; containerFs?: FsStats };
  rlimit?: { time: string; maxpid?: number; curproc?: number };
}

export interface Summary {
  node: NodeStats;
  pods: PodStats[];
}
