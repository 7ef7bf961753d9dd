import { parseCpuSet } from "./cpuset.js";
import { ParseError } from "./error.js";

/** The settings of one cgroup, by meaning. A limit that is not set is Infinity. */
export interface Cgroup {
  version: 1 | 2;
  /** cpu.shares on v1, and cpu.weight on v2. Compare it with `cpuWeightsFor`. */
  cpuWeight: number;
  /** The CFS quota, in CPUs. */
  cpuLimit: number;
  /** The CFS period, in milliseconds. */
  cpuPeriod: number;
  /** In bytes. */
  memoryLimit: number;
  /** Above this many bytes it is throttled (memory.high). Only v2 has this and the next. */
  memoryThrottle?: number;
  /** The bytes that are never reclaimed (memory.min). */
  memoryProtection?: number;
  /** Bytes of huge pages of 2 MiB. Undefined without the hugetlb controller. */
  hugePagesLimit?: number;
  /** Bytes of swap on top of the memory limit. Undefined where the kernel does not account swap. */
  swapLimit?: number;
  /** Undefined without the pids controller. */
  pidsLimit?: number;
  /** The NUMA nodes whose memory it may use. Undefined without the cpuset controller. */
  memoryNodes?: number[];
  /** Whether an OOM kill takes all its processes, which only v2 can do. */
  oomKillsAll: boolean;
}

/** The files that `parseCgroup` reads, of both versions. Each name starts with its controller. */
export const CGROUP_FILES: string[] = [
  ...["cpu.shares", "cpu.cfs_quota_us", "cpu.cfs_period_us", "cpuset.effective_mems"],
  ...["memory.limit_in_bytes", "memory.memsw.limit_in_bytes"],
  ...["cpu.weight", "cpu.max", "cpuset.mems.effective", "memory.max", "memory.swap.max", "memory.oom.group"],
  ...["memory.high", "memory.min", "hugetlb.2MB.limit_in_bytes", "hugetlb.2MB.max", "pids.max"],
];

/** For no memory limit, v1 shows the highest number of whole pages. */
const NO_LIMIT_FROM = 2 ** 62;

function limitOf(text: string): number {
  return text === "max" || text === "-1" || Number(text) >= NO_LIMIT_FROM ? Infinity : Number(text);
}

/** Reads a cgroup from the first lines of its files, by file name. */
export function parseCgroup(files: Map<string, string>): Cgroup {
  const required = (name: string): string => {
    const text = files.get(name);
    if (text !== undefined) return text;
    throw new ParseError(`the cgroup has no ${name}`, "Use a node that has the cpu and memory controllers enabled.");
  };
  const optional = <T>(name: string, read: (text: string) => T): T | undefined =>
    files.has(name) ? read(required(name)) : undefined;
  const isV2 = files.has("cpu.weight") || files.has("memory.max");
  const [quota = "", period = ""] = isV2
    ? required("cpu.max").split(" ")
    : [required("cpu.cfs_quota_us"), required("cpu.cfs_period_us")];
  const memoryLimit = limitOf(required(isV2 ? "memory.max" : "memory.limit_in_bytes"));
  const beyondMemory = (text: string): number => (limitOf(text) === Infinity ? Infinity : Number(text) - memoryLimit);
  return {
    version: isV2 ? 2 : 1,
    cpuWeight: Number(required(isV2 ? "cpu.weight" : "cpu.shares")),
    cpuLimit: limitOf(quota) / Number(period),
    cpuPeriod: Number(period) / 1000,
    memoryLimit,
    memoryThrottle: optional("memory.high", limitOf),
    memoryProtection: optional("memory.min", limitOf),
    hugePagesLimit: optional(isV2 ? "hugetlb.2MB.max" : "hugetlb.2MB.limit_in_bytes", limitOf),
    swapLimit: isV2 ? optional("memory.swap.max", limitOf) : optional("memory.memsw.limit_in_bytes", beyondMemory),
    pidsLimit: optional("pids.max", limitOf),
    memoryNodes: optional(isV2 ? "cpuset.mems.effective" : "cpuset.effective_mems", parseCpuSet),
    oomKillsAll: files.get("memory.oom.group") === "1",
  };
}
