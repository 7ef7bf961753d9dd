import { parseCpuSet } from "../parse/cpuset.js";

/** What the node's own kernel says of the host. */
export interface HostFacts {
  /** The ids of the online CPUs. */
  cpus: number[];
  threadsPerCore: number;
  cgroup: 1 | 2;
}

/** Prints the facts, on a node or in any container. The command before it must have printed the CPUs. */
export const HOST_FACTS_SCRIPT = `
  cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list 2>/dev/null || echo 0
  if [ -f /sys/fs/cgroup/cgroup.controllers ]; then echo 2; else echo 1; fi`;

export function parseHostFacts(output: string): HostFacts {
  const [cpus = "", siblings = "", cgroup] = output.split("\n");
  return { cpus: parseCpuSet(cpus), threadsPerCore: parseCpuSet(siblings).length, cgroup: cgroup === "2" ? 2 : 1 };
}
