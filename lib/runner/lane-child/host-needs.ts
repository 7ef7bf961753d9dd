import type { KubeletEndpoints } from "../../kubelet/endpoints.js";
import type { NodeShell } from "../../kubelet/node-shell.js";
import type { NodeObject, Pod } from "../../kube/objects.js";
import { impliedFeatures, NODE_FEATURES, type NodeFeatures } from "../../model/node-features.js";
import { parseQuantity } from "../../parse/quantity.js";
import { HOST_FACTS_SCRIPT, parseHostFacts, type HostFacts } from "../../providers/host-facts.js";
import { isOwn, type NodeAccess } from "../../providers/provider.js";
import type { HostNeeds } from "../../sdk/declare/requirements.js";

/** A node's /dev is a copy of the host's from its start, so it lacks the devices that the kernel would make on demand. */
const HAS_LOOP_DEVICES = `
  [ -b "$(losetup --find)" ] || exit 1
  free=0; for device in /dev/loop[0-9]*; do [ -e "/sys/block/\${device#/dev/}/loop" ] || free=$((free + 1)); done
  [ $free -ge 2 ]`;

export async function probeNode(shell: NodeShell): Promise<HostFacts> {
  return parseHostFacts(await shell.sh(`awk '/^Cpus_allowed_list/ { print $2 }' /proc/1/status${HOST_FACTS_SCRIPT}`));
}

/** Between two specs, every pod on the node is one of the cluster's own. */
async function requestedCpus({ api, name }: KubeletEndpoints): Promise<number> {
  const living = `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`;
  const pods = await api.list<Pod>(`/api/v1/pods?fieldSelector=${encodeURIComponent(living)}`);
  const containers = pods.flatMap(({ spec }) => spec?.containers ?? []);
  return containers.reduce((sum, { resources }) => sum + parseQuantity(resources?.requests?.cpu ?? "0"), 0);
}

/** Those of the node itself and of its default runtime handler, which has no name. */
function featuresOf({ status }: NodeObject): NodeFeatures {
  return {
    ...impliedFeatures(status?.nodeInfo?.containerRuntimeVersion ?? ""),
    ...status?.features,
    ...status?.runtimeHandlers?.find(({ name }) => !name)?.features,
  };
}

function unmetOfRuntime({ features: wanted = {}, handler }: HostNeeds, node: NodeObject): string | undefined {
  if (handler && !node.status?.runtimeHandlers?.some(({ name }) => name === handler))
    return `needs the runtime handler ${handler}, which the Node does not declare`;
  const declared = featuresOf(node);
  const unmet = NODE_FEATURES.find((feature) => wanted[feature] === !declared[feature]);
  if (!unmet) return undefined;
  return wanted[unmet]
    ? `needs a runtime with ${unmet}, which the Node does not declare`
    : `needs a runtime without ${unmet}, which the Node declares`;
}

export async function unmetNeed(needs: HostNeeds, node: HostFacts, access: NodeAccess): Promise<string | undefined> {
  const { endpoints, shell } = access;
  if (needs.cpus && node.cpus.length < needs.cpus)
    return `needs ${needs.cpus} CPUs, and this host has ${node.cpus.length}`;
  if (needs.freeCpus) {
    const free = node.cpus.length - (await requestedCpus(endpoints));
    if (free < needs.freeCpus)
      return `needs ${needs.freeCpus} CPUs, and the cluster's own pods leave ${free.toFixed(2)} unrequested`;
  }
  if (needs.smt && node.threadsPerCore < 2) return "needs SMT, and this host has one thread for each core";
  if (needs.cgroup && needs.cgroup !== node.cgroup)
    return `needs cgroup v${needs.cgroup}, and this host has v${node.cgroup}`;
  if (needs.swapAccounting && !node.swapAccounting) return "needs cgroups that account swap, and this host's do not";
  if (needs.swapMiB && node.swapBytes < needs.swapMiB * 2 ** 20)
    return `needs ${needs.swapMiB} MiB of swap, and this host may use ${Math.floor(node.swapBytes / 2 ** 20)}`;
  if (needs.hugePages && node.freeHugePages < needs.hugePages)
    return `needs ${needs.hugePages} free huge pages of 2 MiB, and this host has ${node.freeHugePages}`;
  if (needs.pressureStalls && !node.pressureStalls) return "needs cgroups that measure PSI, and this host's do not";
  if (needs.numaNodes && node.numaNodes.length < needs.numaNodes)
    return `needs ${needs.numaNodes} NUMA nodes, and this host has ${Math.max(1, node.numaNodes.length)}`;
  if (needs.features?.userNamespaces && node.forbidsUserNamespaces)
    return "needs user namespaces, and this host has user.max_user_namespaces = 0";
  if (needs.loopDevices && (await shell?.exec(["sh", "-c", HAS_LOOP_DEVICES]))?.exitCode !== 0)
    return "needs two free loop devices, which the node does not have";
  for (const program of needs.programs ?? []) {
    const found = await shell?.exec(["sh", "-c", 'command -v "$1"', "sh", program]);
    if (found && found.exitCode !== 0) return `needs ${program}, which the node does not have`;
  }
  const obstacle = needs.registry && isOwn(access) && (await access.mirrorObstacle());
  if (obstacle) return obstacle;
  if (!needs.features && !needs.handler) return undefined;
  return unmetOfRuntime(needs, await endpoints.api.get<NodeObject>(`/api/v1/nodes/${endpoints.name}`));
}
