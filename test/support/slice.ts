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
  "Probes runs the startup probe again after a container's restart",
  "NodeStatus across a restart of the kubelet reports the node's status again",
  "ImagePull a cold pull gives Pulling, Pulled, Created and Started, in that order",
  "ImagePull a serial pull waits for the one before it",
  "Containers makes variables of a whole ConfigMap, with and without a prefix",
  "SecurityContext gives every kind of container the pod's user, group, supplementalGroups and fsGroup",
  "Volumes of a ConfigMap have a file for each key, with its bytes intact",
  "Hooks for an app container, runs exec hooks inside it, and sends SIGTERM once preStop has ended",
  "Probes for an app container, leaves it alone while its HTTP liveness probe passes, and restarts it after two failures in a row",
  "ContainerLifecycle turns the conditions of a pod with an init container true in order",
  "Resources gives the app and init containers of a Burstable pod the weight and limits that they ask for",
  "Devices gives the variables, mounts and device files of an allocation to its container alone",
  "NodeStatus admission rejects a pod that requests more cpu than the node has",
  "StaticPods runs a YAML file with its labels, and skips hidden, broken and invalid files beside it",
  "PullCredentials uses the pull secrets of a pod's service account",
  "GarbageCollection of containers removes the node's oldest dead containers above --maximum-dead-containers",
  "Cost the kubelet leaks nothing over rounds of syncs, probes, execs and logs",
  "RuntimeFaults gives the true exit code of a container that ran although its start was reported as failed",
  "APIFaults reports the status of its existing Node when it is forbidden to create one",
  "Reboot reports the new boot id with a warning, and starts a pod again from its init container",
  "Registration creates the Node with its labels, taints and provider's id, and a lease that it owns",
  "CloudProvider without --node-ip gives a pod on the host's network its hostAliases",
  "Certificates that the kubelet serves are asked for with the node's addresses, and none is shown until one is approved",
  "Systemd leaves a container its exclusive CPU when it reloads, also after a restart of the kubelet",
  "CSI publishes an inline volume without staging it, with its fields and the pod's identity",
  "DRA prepares the claim that a pod gets from a template, and unprepares it when the pod ends",
  "GracefulShutdown holds the shutdown back until a pod has ended, and keeps that pod Failed afterwards",
];

export function grepFor(titles: string[]): string[] {
  return ["--grep", `^(${titles.map(escapeRegExp).join("|")})$`];
}
