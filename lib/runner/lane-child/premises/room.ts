import { FORBIDDEN, ignoring } from "../../../kube/api-error.js";
import { withQuery } from "../../../kube/api.js";
import type { NodeObject, Pod } from "../../../kube/objects.js";
import { parseQuantity } from "../../../parse/quantity.js";
import { requestOf } from "../../../providers/existing/room.js";
import type { NodeAccess } from "../../../providers/provider.js";

/** Pods come and go between the kubelet's word and nodeproof's look, so only a node this empty surely had room. */
const SURELY_ROOMY = 0.5;

function shareOf(pod: Pod, resource: string): number {
  return resource === "pods" ? 1 : requestOf(pod, resource);
}

function reasonOf({ status }: Pod, condition: string): string | undefined {
  return status?.conditions?.find(({ type, status }) => type === condition && status === "True")?.reason;
}

/** Whether it was for other pods that this one did not fit. A pod that is larger than the node is meant not to. */
async function isCrowded({ api, name }: NodeAccess, pod: Pod, resources: string[]): Promise<boolean> {
  const fieldSelector = `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`;
  const [node, living] = await Promise.all([
    api.get<NodeObject>(`/api/v1/nodes/${name}`).catch(ignoring(FORBIDDEN)),
    api.list<Pod>(withQuery("/api/v1/pods", { fieldSelector })).catch(ignoring(FORBIDDEN)),
  ]);
  const others = living?.filter(({ metadata }) => metadata?.uid !== pod.metadata?.uid);
  return resources.some((resource) => {
    const allocatable = node?.status?.allocatable?.[resource];
    const wanted = shareOf(pod, resource);
    if (allocatable === undefined) return true;
    const taken = others?.reduce((sum, other) => sum + shareOf(other, resource), 0) ?? Infinity;
    return wanted <= parseQuantity(allocatable) && taken + wanted > SURELY_ROOMY * parseQuantity(allocatable);
  });
}

async function pressureOn({ api, name }: NodeAccess): Promise<string | undefined> {
  const node = await api.get<NodeObject>(`/api/v1/nodes/${name}`).catch(ignoring(FORBIDDEN));
  return node?.status?.conditions?.find(
    ({ type, status }) => /^(Memory|Disk|PID)Pressure$/.test(type) && status === "True",
  )?.type;
}

/** Whether the pod has ended in a way that a lack of room may explain. */
export function wasTurnedOut(pod: Pod): boolean {
  const isPreempted = reasonOf(pod, "DisruptionTarget") === "PreemptionByScheduler";
  return (
    isPreempted || /^(OutOf(cpu|memory|pods|ephemeral-storage)|Evicted|Preempting)$/.test(pod.status?.reason ?? "")
  );
}

/** What the node lacked for a pod that was turned out, unless the API shows that it had room and the kubelet is wrong. */
export async function lackFor(node: NodeAccess, pod: Pod): Promise<string | undefined> {
  const reason = pod.status?.reason ?? "";
  if (reason.startsWith("OutOf")) return (await isCrowded(node, pod, [reason.slice(5)])) ? reason : undefined;
  return reason === "Evicted" ? pressureOn(node) : "a pod of a higher priority took the place of one";
}

/** The same for a resize that the kubelet has put off. */
export async function lackForResize(node: NodeAccess, pod: Pod): Promise<string | undefined> {
  const isDeferred = (reasonOf(pod, "PodResizePending") ?? pod.status?.resize) === "Deferred";
  return isDeferred && (await isCrowded(node, pod, ["cpu", "memory"])) ? "a resize is Deferred" : undefined;
}
