export interface ShippedBug {
  /** Its issue or pull request in kubernetes/kubernetes. */
  upstream: number;
  bad: string;
  good: string;
  /** The full title of a spec that catches it. */
  spec: string;
}

const RESTART = "PodLifecycle across a restart of the kubelet";

const ROWS: [upstream: number, bad: string, good: string, spec: string][] = [
  [85450, "1.18.2", "1.20.1", "Metrics the gauge of running pods counts those that run, and not those that finished"],
  [87906, "1.17.2", "1.18.2", "Metrics kubelet_evictions counts one eviction for emptydirfs.limit"],
  [90303, "1.18.2", "1.17.2", "CPUManager keeps a CPU exclusive through its container's restart"],
  [95204, "1.20.1", "1.20.3", "Metrics machine_* give the node's CPUs and memory"],
  [101064, "1.21.0", "1.20.3", "PodLifecycle runs the startup probe again after a container's restart"],
  [107074, "1.31.4", "1.32.2", "CPUManager gives a CPU back to the shared pool when its pod is deleted"],
  [108594, "1.23.5", "1.24.3", "Eviction reports a pod as Failed only once its process is dead"],
  [110309, "1.23.5", "1.24.3", "PodLifecycle goes on probing readiness while a pod terminates"],
  [115215, "1.30.3", "1.31.4", "SummaryAPI process_count counts the processes of all of a pod's containers"],
  [115819, "1.30.3", "1.31.4", "Eviction ignores the pod's grace period at a storage limit"],
  [126341, "1.30.3", "1.31.4", `${RESTART} keeps a Succeeded pod so when the node no longer matches its selector`],
  [126630, "1.31.4", "1.32.2", "KubeletConfig takes a drop-in that replaces a path that has a default"],
  [130001, "1.32.2", "1.31.4", `${RESTART} reports the node's status again`],
  [
    132065,
    "1.32.2",
    "1.34.0",
    'Metrics /metrics/resource has the "pod and container swap" families before and after a restart',
  ],
  [133847, "1.34.0", "1.32.2", 'Metrics /metrics has the "claims" families before and after a restart'],
];

/** Bugs that shipped in real kubelets. Each pair of versions is chosen so that few clusters serve them all. */
export const SHIPPED_BUGS: ShippedBug[] = ROWS.map(([upstream, bad, good, spec]) => ({ upstream, bad, good, spec }));
