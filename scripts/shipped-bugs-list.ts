export interface ShippedBug {
  /** Its issue or pull request in kubernetes/kubernetes. */
  upstream: number;
  bad: string;
  good: string;
  /** The full title of a spec that catches it. */
  spec: string;
}

const ROWS: [upstream: number, bad: string, good: string, spec: string][] = [
  [85450, "1.18.2", "1.20.1", "Metrics the gauge of running pods counts those that run, and not those that finished"],
  [87906, "1.17.2", "1.18.2", "Metrics kubelet_evictions counts one eviction for emptydirfs.limit"],
  [90303, "1.18.2", "1.17.2", "CPUManager keeps a CPU exclusive through its container's restart"],
  [95204, "1.20.1", "1.20.3", "Metrics machine_* give the node's CPUs and memory"],
  [101064, "1.21.0", "1.20.3", "Probes runs the startup probe again after a container's restart"],
  [107074, "1.31.4", "1.32.2", "CPUManager gives a CPU back to the shared pool when its pod is deleted"],
  [108594, "1.23.5", "1.24.3", "Eviction reports a pod as Failed only once its process is dead"],
  [110309, "1.23.5", "1.24.3", "Probes goes on probing readiness while a pod terminates"],
  [115215, "1.30.3", "1.31.4", "SummaryAPI process_count counts the processes of all of a pod's containers"],
  [115819, "1.30.3", "1.31.4", "Eviction ignores the pod's grace period at a storage limit"],
  [
    126341,
    "1.30.3",
    "1.31.4",
    "ContainerLifecycle across a restart of the kubelet, keeps a pod Succeeded when the node no longer matches its selector",
  ],
  [126630, "1.31.4", "1.32.2", "KubeletConfig takes a drop-in that replaces a path that has a default"],
  [130001, "1.32.2", "1.31.4", "NodeStatus across a restart of the kubelet reports the node's status again"],
  [
    132065,
    "1.32.2",
    "1.34.0",
    'Metrics /metrics/resource has the "pod and container swap" families before and after a restart',
  ],
  [133847, "1.34.0", "1.32.2", 'Metrics /metrics has the "claims" families before and after a restart'],
  [
    108832,
    "1.25.3",
    "1.34.3",
    "Resources gives a container that requests zero CPU the lowest weight, and not that of its limit",
  ],
  [
    112323,
    "1.25.3",
    "1.34.3",
    "Containers with the kubelet's resolvConf takes the last search line of the file, and the options of all its lines",
  ],
  [
    113481,
    "1.25.3",
    "1.34.3",
    "Containers starts each line of a log with its time under timestamps, and a long line only once",
  ],
  [
    113979,
    "1.25.3",
    "1.34.3",
    "Volumes across a restart of the kubelet keep their files for a pod in its grace period",
  ],
  [
    114984,
    "1.25.3",
    "1.34.3",
    "Containers gives an ephemeral container a ConfigMap and a Secret that its pod had not used",
  ],
  [115701, "1.25.3", "1.34.3", "Containers goes on following a log through its rotations"],
  [115835, "1.25.3", "1.34.3", "Hooks for an app container, counts the time of preStop against the grace period"],
  [117182, "1.25.3", "1.34.3", "Probes lets a header replace a default one whatever the case of its name"],
  [
    117412,
    "1.25.3",
    "1.34.3",
    "Volumes of ConfigMaps and Secrets do not delay the deletion of a pod that waits for one",
  ],
  [
    118690,
    "1.25.3",
    "1.34.3",
    "SecurityContext does not start a container whose Localhost seccomp profile is missing or has an empty name",
  ],
  [
    121206,
    "1.29.4",
    "1.34.3",
    "Probes does not run a startup probe that is slower than its period again once it has passed",
  ],
  [
    121333,
    "1.29.4",
    "1.34.3",
    "ContainerLifecycle when a sidecar's image changes, restarts it alone while the pod initialises under Never",
  ],
  [
    121472,
    "1.25.3",
    "1.34.3",
    "Volumes across a restart of the kubelet get the files that it was stopped before it had linked",
  ],
  [
    121834,
    "1.29.4",
    "1.34.3",
    "NodeStatus /configz shows the documented defaults, the hard eviction thresholds among them",
  ],
  [124430, "1.29.4", "1.34.3", "NodeStatus stays Ready through restarts of the kubelet"],
  [
    125935,
    "1.29.4",
    "1.34.3",
    "ContainerLifecycle when a pod with sidecars ends, stops the sidecars at once, and starts no other, if it is deleted while an init container runs",
  ],
  [
    126033,
    "1.31.4",
    "1.34.3",
    "Resources a resize that cannot be had on this node is not applied when the container restarts",
  ],
  [
    126543,
    "1.29.4",
    "1.34.3",
    "ContainerLifecycle starts a container that was created but not started when the kubelet was killed",
  ],
  [
    126653,
    "1.29.4",
    "1.34.3",
    "ContainerLifecycle after a lost sandbox, is Pending while its init containers run again, and then Ready with the same emptyDir",
  ],
  [128083, "1.29.4", "1.34.3", "NodeStatus admission keeps the QoS class in the status of a pod that it rejects"],
  [
    130335,
    "1.25.3",
    "1.34.3",
    "Volumes of a local claim stay mounted across a restart of the kubelet, even while the claim is being deleted",
  ],
  [132028, "1.31.4", "1.34.3", "Devices the pod resources API lists no pod that has ended or is deleted"],
  [139132, "1.34.3", "1.25.3", "Containers starts a container with a variable from a Secret that is not UTF-8"],
  [
    86139,
    "1.25.3",
    "1.34.3",
    "Hooks for an app container, opens HTTPS hooks with TLS, and falls back to HTTP with their headers but no credentials",
  ],
  [
    116376,
    "1.25.3",
    "1.34.3",
    "Devices fails a pod that has lost its sandbox, rather than start it on a device that no plugin has vouched for",
  ],
  [
    125776,
    "1.29.4",
    "1.34.3",
    "SecurityContext does not start a container whose AppArmor profile the node cannot enforce",
  ],
  [
    125970,
    "1.29.4",
    "1.34.3",
    "SecurityContext names every sensitive path to the runtime, whether or not this kernel has it",
  ],
  [126318, "1.31.4", "1.34.3", "APIFaults reports the status of its existing Node when it is forbidden to create one"],
  [126460, "1.31.4", "1.34.3", "CloudProvider without --node-ip gives a pod on the host's network its hostAliases"],
  [
    126620,
    "1.31.4",
    "1.34.3",
    "KubeletConfig with a checkpoint of a static pod's quantities in any legal spelling, starts again and leaves the pod alone",
  ],
  [126806, "1.31.4", "1.34.3", "Volumes from an image show its files, read-only, to each container that mounts them"],
  [127525, "1.31.4", "1.34.3", "CPUManager lifts the CFS quota of a container with an exclusive CPU"],
  [128029, "1.31.4", "1.34.3", "Resources gives a sidecar an OOM score no higher than that of any app container"],
  [
    128062,
    "1.31.4",
    "1.34.3",
    "PullCredentials from a provider refuses to start with an unknown field in its config, and says why",
  ],
  [
    130559,
    "1.32.2",
    "1.34.3",
    "Resources a resize that cannot be had under the Static memory policy is Infeasible for a Guaranteed pod",
  ],
  [131968, "1.32.2", "1.34.3", "DRA lets a pod be deleted whose driver never came"],
  [135919, "1.34.3", "1.32.2", "DRA with a shared claim prepares the other claims of a pod that joins it"],
];

/** Bugs that shipped in real kubelets. Each pair of versions is chosen so that few clusters serve them all. */
export const SHIPPED_BUGS: ShippedBug[] = ROWS.map(([upstream, bad, good, spec]) => ({ upstream, bad, good, spec }));
