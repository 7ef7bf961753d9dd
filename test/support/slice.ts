import { escapeRegExp } from "../../lib/base/text.js";

/** For each suite, the spec that the sabotage tests break. The integration tests show that each passes otherwise. */
export const SABOTAGED = {
  DynamicKubeletConfig:
    "DynamicKubeletConfig reports the local config in all four metrics after a restart with no change",
  KubeletConfig: "KubeletConfig holds a pod to podPidsLimit",
  Metrics: 'Metrics /metrics has the "node" families from start-up',
  SummaryAPI: "SummaryAPI has every field of the node",
  CPUManager: "CPUManager holds a shared container to its CFS quota",
  Eviction: "Eviction evicts a pod that exceeds an emptyDir's size limit",
};

export const SLICE = [
  ...Object.values(SABOTAGED),
  "DynamicKubeletConfig follows the Node's source from none to good and back",
  "KubeletConfig applies drop-ins in the alphanumeric order of their names",
  "Metrics kubelet_evictions counts one eviction for nodefs.available",
  "SummaryAPI usageNanoCores follows a known load up and down",
  "CPUManager moves a running shared container off a CPU that becomes exclusive",
  "Eviction evicts the pod that takes allocatableMemory.available below its hard threshold, and no bystander",
  "PodLifecycle runs the startup probe again after a container's restart",
  "PodLifecycle across a restart of the kubelet reports the node's status again",
  "ImagePull a cold pull gives Pulling, Pulled, Created and Started, in that order",
  "ImagePull a serial pull waits for the one before it",
];

export function grepFor(titles: string[]): string[] {
  return ["--grep", `^(${titles.map(escapeRegExp).join("|")})$`];
}
