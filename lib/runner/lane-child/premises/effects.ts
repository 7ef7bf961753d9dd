import { isFinal, kindIn, statusesIn, statusIn } from "../../../kube/statuses.js";
import type { Pod } from "../../../kube/objects.js";
import { injectedBy, type PodChange } from "../../../sdk/premises/pod-changes.js";

const ON_ITS_WAY = [undefined, "ContainerCreating", "PodInitializing"];

/** Whether an injected container is what keeps the pod from starting, from being ready or from ending. */
function holdsUp(name: string, pod: Pod, injected: string[]): boolean {
  const { state, ready } = statusIn(pod, name) ?? {};
  const isLeaving = pod.metadata?.deletionTimestamp !== undefined;
  if (state?.waiting) return !ON_ITS_WAY.includes(state.waiting.reason);
  if (state?.terminated) return state.terminated.exitCode !== 0 && kindIn(pod, name) === "an init container";
  if (!state?.running || isFinal(pod)) return false;
  const own = statusesIn(pod).filter((status) => !injected.includes(status.name));
  const outlivesOwn = own.every((status) => status.state?.terminated);
  // To stop a sidecar after the app containers is the kubelet's own job.
  return outlivesOwn ? isLeaving || kindIn(pod, name) === "an app container" : !ready && !isLeaving;
}

function wasOomKilled(container: string, pod: Pod): boolean {
  const { state, lastState } = statusIn(pod, container) ?? {};
  return (state?.terminated ?? lastState?.terminated)?.reason === "OOMKilled";
}

/** The changes that the pod's last state shows to have got in its way, although the spec has no interest in them. */
export function changesInTheWay(changes: PodChange[], pod: Pod): PodChange[] {
  const injected = changes.flatMap((change) => injectedBy(change) ?? []);
  const reason = pod.status?.reason ?? "";
  return changes.filter((change) => {
    const [name, field] = [injectedBy(change), change.path.join(".")];
    if (name) return holdsUp(name, pod, injected);
    if (field === "resources.limits.memory") return wasOomKilled(change.container ?? "", pod);
    if (field === "resources.limits.ephemeral-storage") return reason === "Evicted";
    if (field.startsWith("resources.requests.")) return reason === `OutOf${change.path[2]}`;
    return /^(nodeSelector|affinity)/.test(field) && /^(NodeAffinity|MatchNodeSelector)$/.test(reason);
  });
}
