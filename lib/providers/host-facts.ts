import { parseCpuSet } from "../parse/cpuset.js";

/** What the node's own kernel says of the host. */
export interface HostFacts {
  /** The ids of the online CPUs. */
  cpus: number[];
  threadsPerCore: number;
  cgroup: 1 | 2;
  /** Whether cgroups count and limit swap, be there any or not. */
  swapAccounting: boolean;
  /** The size of the swap space, in bytes. It is 0 too if the kernel is told never to use it. */
  swapBytes: number;
  /** The huge pages of 2 MiB that were free at the start of the run, if cgroups can limit them. */
  freeHugePages: number;
  /** Whether cgroups measure pressure stalls (PSI). */
  pressureStalls: boolean;
  /** Whether the kernel is set to allow no user namespace, whatever the runtime offers. */
  forbidsUserNamespaces?: boolean;
  /** The NUMA nodes that have both memory and some of `cpus`. */
  numaNodes: { id: number; cpus: number[] }[];
}

/** Prints the facts, on a node or in any container. The command before it must have printed the CPUs. */
export const HOST_FACTS_SCRIPT = `
  cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list 2>/dev/null || echo 0
  if [ -f /sys/fs/cgroup/cgroup.controllers ]; then echo 2; else echo 1; fi
  for file in memory/memory.memsw.limit_in_bytes memory.swap.max init.scope/memory.swap.max; do
    if [ -f "/sys/fs/cgroup/$file" ]; then echo swap; break; fi
  done
  if [ "$(cat /proc/sys/vm/swappiness)" != 0 ]; then grep ^SwapTotal: /proc/meminfo || true; fi
  if [ -d /sys/fs/cgroup/hugetlb ] || grep -qs hugetlb /sys/fs/cgroup/cgroup.controllers; then
    echo "huge-pages $(cat /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages 2>/dev/null)"
  fi
  if cat /sys/fs/cgroup/cpu.pressure >/dev/null 2>&1; then echo pressure-stalls; fi
  if grep -qsx 0 /proc/sys/user/max_user_namespaces; then echo no-user-namespaces; fi
  for folder in /sys/devices/system/node/node[0-9]*; do
    if grep -qs 'MemTotal: *[1-9]' "$folder/meminfo"; then echo "numa \${folder##*node} $(cat "$folder/cpulist")"; fi
  done`;

export function parseHostFacts(output: string): HostFacts {
  const [online = "", siblings = "", cgroup, ...rest] = output.split("\n");
  const cpus = parseCpuSet(online);
  const linesOf = (name: string): string[][] =>
    rest.map((line) => line.split(/\s+/)).flatMap(([first, ...values]) => (first === name ? [values] : []));
  const numberOf = (name: string): number => Number(linesOf(name)[0]?.[0] ?? 0);
  return {
    cpus,
    threadsPerCore: parseCpuSet(siblings).length,
    cgroup: cgroup === "2" ? 2 : 1,
    swapAccounting: rest.includes("swap"),
    swapBytes: numberOf("SwapTotal:") * 1024,
    freeHugePages: numberOf("huge-pages"),
    pressureStalls: rest.includes("pressure-stalls"),
    ...(rest.includes("no-user-namespaces") && { forbidsUserNamespaces: true }),
    numaNodes: linesOf("numa")
      .map(([id, own]) => ({ id: Number(id), cpus: (own ? parseCpuSet(own) : []).filter((cpu) => cpus.includes(cpu)) }))
      .filter((numaNode) => numaNode.cpus.length > 0)
      .sort((a, b) => a.id - b.id),
  };
}
