# Upstream's node specs of the features that the suites cover, by their file in test/e2e_node.
# `by` is a regular expression for the titles of our specs; `gap` says what is not covered, and why.
dynamic_kubelet_config_test.go (to 1.23):
  - {
      spec: "Source changed between all pairs of states",
      by: "^DynamicKubeletConfig (follows the Node's source|is never given)",
    }
  - { spec: "Last known good, then a bad ConfigMap", by: "last known good config from an unparsable" }
  - { spec: "Last known good, then a bad key", by: "last known good config from another key" }
  - { spec: "A second last known good", by: "replaces one last known good" }
  - { spec: "100 changes", by: "follows repeated changes", gap: "All 100 only under `--real-time`; 4 otherwise." }
  - { spec: "ConfigMap edited in place", by: "ConfigMap that is edited from" }
  - { spec: "Last known good, then a bad edit", by: "last known good version of a ConfigMap" }
  - { spec: "ConfigMap deleted and recreated", by: "ConfigMap that is recreated" }
  - { spec: "ConfigMap absent for a time", by: "as long as the ConfigMap is deleted" }

kubelet_config_dir_test.go:
  - { spec: "Drop-ins are merged", by: "^KubeletConfig .*drop-in" }

summary_test.go:
  - { spec: "Resource usage is reported", by: "^SummaryAPI (has every field|keeps the times|lists the kubelet|rlimit)" }
  - spec: "CPU, memory and I/O pressure (3 specs)"
    by: "container_pressure_"
    gap: "Only CPU pressure, and on /metrics/cadvisor. Memory and I/O pressure take sustained load on the host."

resource_metrics_test.go:
  - { spec: "Resource usage is reported", by: "^Metrics /metrics/resource|agrees with /metrics/resource" }

container_metrics_test.go:
  - spec: "cAdvisor's families are reported"
    by: "^Metrics (/metrics/cadvisor|container_spec|container_cpu|machine_)"
    gap: "No `container_fs_*` or block I/O family, since they depend on the runtime and the disk."

cpu_manager_test.go:
  - {
      spec: "Pods that are not Guaranteed (3)",
      by: "^CPUManager (leaves .* on every CPU|moves a running|keeps a new shared)",
    }
  - {
      spec: "Guaranteed pods (7)",
      by: "^CPUManager (gives a Guaranteed|gives a container as many|gives two)",
      gap: "At most 2 exclusive CPUs at a time.",
    }
  - { spec: "The same with feature gates off (7)", gap: "The gates are locked on in current releases." }
  - {
      spec: "Inactive pods leave the state file",
      by: "^CPUManager (gives a CPU back|frees the CPUs|gives the CPUs of a deleted)",
    }
  - { spec: "Strict reservation (3)", by: "strict-cpu-reservation|reservedSystemCPUs" }
  - { spec: "SMT alignment (2)", by: "full-pcpus-only" }
  - { spec: "Uncore cache alignment (2)", gap: "Needs a CPU with a split last-level cache." }
  - { spec: "Pairs of policy options (7)", gap: "Most need SMT with several NUMA nodes or a split cache." }
  - { spec: "CFS quota, with the gate on and off (11)", by: "CFS quota", gap: "The container's quota, not the pod's." }
  - { spec: "Sidecars and init containers", by: "^CPUManager .*(sidecar|passes an init)" }
  - { spec: "Pod-level resources (2)", gap: "Not written: the feature is beta, from 1.34." }

cpu_manager_metrics_test.go:
  - { spec: "Pinning requests and errors (4)", by: "pinning (request|error)" }
  - { spec: "Size of the shared pool (2)", by: "in its gauges" }
  - { spec: "Alignment, uncore cache and NUMA counts (5)", gap: "Need SMT, a split cache or several NUMA nodes." }

eviction_test.go:
  - { spec: InodeEviction, by: "takes nodefs.inodesFree below" }
  - spec: "ImageGCNoEviction, ImageGCTerminatedPodsContainersCleanup"
    gap: "A node's images are on the host's disk, which no spec may fill."
  - { spec: MemoryAllocatableEviction, by: "takes allocatableMemory.available below" }
  - { spec: LocalStorageEviction, by: "takes nodefs.available below" }
  - { spec: LocalStorageSoftEviction, by: "^Eviction .*soft (threshold|grace)" }
  - { spec: LocalStorageSoftEvictionNotOverwriteTerminationGracePeriodSeconds, by: "below evictionMaxPodGracePeriod" }
  - { spec: LocalStorageCapacityIsolationEviction, by: "^Eviction (evicts a pod that exceeds|spares pods within)" }
  - { spec: PriorityMemoryEvictionOrdering, by: "under MemoryPressure evicts" }
  - { spec: PriorityLocalStorageEvictionOrdering, by: "under DiskPressure evicts" }
  - {
      spec: "PriorityPidEvictionOrdering (2)",
      by: PIDPressure,
      gap: "Not with the alpha gate PodAndContainerStatsFromCRI.",
    }
  - {
      spec: "DisruptionTarget on eviction",
      by: DisruptionTarget,
      gap: "Under disk pressure, where upstream uses PIDs.",
    }
  - { spec: "Memory evictions with pod-level resources (2)", gap: "Not written: the feature is beta, from 1.34." }

system_node_critical_test.go:
  - { spec: "A critical static pod survives DiskPressure", by: "spares a (critical|static) pod" }

critical_pod_test.go:
  - {
      spec: "A critical pod preempts others",
      by: "preempts one pod",
      gap: "The victim's DisruptionTarget is not checked.",
    }

container_lifecycle_test.go:
  - spec: "Init containers, sidecars and probes (150)"
    by: "^PodLifecycle .*(init container|sidecar|probe)"
    gap: "The main orderings and restarts, not each combination. No lifecycle hooks."

deleted_pods_test.go:
  - { spec: "Deleted pods reach a final phase (7)", by: "^PodLifecycle on deletion" }

mirror_pod_test.go, mirror_pod_grace_period_test.go:
  - {
      spec: "Static and mirror pods (14)",
      by: "^PodLifecycle .*(static|mirror) pod",
      gap: "Not with a stopped runtime.",
    }

restart_test.go:
  - { spec: "The kubelet restarts", by: "^PodLifecycle across a restart" }
  - { spec: "The runtime or D-Bus restarts under many pods", gap: "It tests the runtime, and needs a large host." }

image_pull_test.go, runtime_conformance_test.go:
  - { spec: "Serial and parallel pulls", by: "^ImagePull .*(serial|parallel|Parallel)" }
  - { spec: "Pull errors and back-off", by: "^ImagePull .*missing image" }
  - { spec: "Pulls with credentials", gap: "The registry runs without authentication." }
