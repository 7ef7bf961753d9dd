import { REGISTRY_HOSTS_FOLDER } from "../../cluster/kind-config.js";
import type { NodeShell } from "../../kubelet/node-shell.js";
import { parseCpuSet } from "../../parse/cpuset.js";
import type { HostNeeds } from "../../spec/requirements.js";
import type { HostFacts } from "../../spec/test-node.js";

export interface NodeFacts extends HostFacts {
  takesMirrors: boolean;
}

const PROBE = `
  awk '/^Cpus_allowed_list/ { print $2 }' /proc/1/status
  cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list
  if [ -f /sys/fs/cgroup/cgroup.controllers ]; then echo 2; else echo 1; fi
  grep --count ${REGISTRY_HOSTS_FOLDER} /etc/containerd/config.toml || true`;

export async function probeNode(shell: NodeShell): Promise<NodeFacts> {
  const [cpus = "", siblings = "", cgroup, mirrors] = (await shell.sh(PROBE)).split("\n");
  return {
    cpus: parseCpuSet(cpus),
    threadsPerCore: parseCpuSet(siblings).length,
    cgroup: cgroup === "2" ? 2 : 1,
    takesMirrors: mirrors !== "0",
  };
}

export function unmetNeed(needs: HostNeeds, node: NodeFacts): string | undefined {
  if (needs.cpus && node.cpus.length < needs.cpus)
    return `needs ${needs.cpus} CPUs, and this host has ${node.cpus.length}`;
  if (needs.smt && node.threadsPerCore < 2) return "needs SMT, and this host has one thread for each core";
  if (needs.cgroup && needs.cgroup !== node.cgroup)
    return `needs cgroup v${needs.cgroup}, and this host has v${node.cgroup}`;
  if (needs.registry && !node.takesMirrors)
    return "needs containerd's config_path, which the kind config's registry patches rule out";
  return undefined;
}
