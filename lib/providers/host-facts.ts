import { parseCpuSet } from "../parse/cpuset.js";

/** What the node's own kernel says of the host. */
export interface HostFacts {
  /** The ids of the online CPUs. */
  cpus: number[];
  threadsPerCore: number;
  cgroup: 1 | 2;
  /** Whether cgroups count and limit swap, be there any or not. */
  swapAccounting: boolean;
}

/** Prints the facts, on a node or in any container. The command before it must have printed the CPUs. */
export const HOST_FACTS_SCRIPT = `
  cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list 2>/dev/null || echo 0
  if [ -f /sys/fs/cgroup/cgroup.controllers ]; then echo 2; else echo 1; fi
  for file in memory/memory.memsw.limit_in_bytes memory.swap.max init.scope/memory.swap.max; do
    if [ -f "/sys/fs/cgroup/$file" ]; then echo swap; break; fi
  done`;

export function parseHostFacts(output: string): HostFacts {
  const [cpus = "", siblings = "", cgroup, swap] = output.split("\n");
  return {
    cpus: parseCpuSet(cpus),
    threadsPerCore: parseCpuSet(siblings).length,
    cgroup: cgroup === "2" ? 2 : 1,
    swapAccounting: swap === "swap",
  };
}
