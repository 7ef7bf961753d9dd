behaviours:
  - file: e2e_node/oomkiller_linux_test.go
    behaviour: A container that outgrows its memory limit is killed with exit code 137.
    by: "^Resources restarts an app container that exceeds"
  - file: e2e_node/oomkiller_linux_test.go
    behaviour: So is an init container.
    by: "^Resources fails a pod whose init container exceeds"
  - file: e2e_node/oomkiller_linux_test.go
    behaviour: On cgroup v2 an OOM kill ends all of a container's processes, or one under singleProcessOOMKill.
    by: "^Resources on cgroup v2 kills"
  - file: e2e_node/pods_container_manager_test.go
    behaviour: The node has cgroups for the Burstable and BestEffort classes.
    by: "^Resources has a cgroup for Burstable pods"
  - file: e2e_node/pods_container_manager_test.go
    behaviour: Each pod has a cgroup below that of its class, for as long as it exists.
    by: "^Resources makes the cgroup of a"
  - file: e2e_node/swap_test.go
    behaviour: With NoSwap on cgroup v2, no pod may swap, whatever its class or priority.
    by: "^Resources on cgroup v2 lets no QoS class"

areas:
  - area: QoS cgroups and allocatable
    by: "^Resources .*(cgroup of a|pod's cgroup|same cgroups|weigh|cpuCFSQuota|limits a container|reservation|qosReserved|cgroupRoot|systemCgroups)"
  - area: OOM kills and scores
    by: "^Resources .*(OOM score|OOM killer|exceeds)"
    gap: Where the runtime may not lower scores, that of a Guaranteed container is only shown to be the lowest to be had.
  - area: In-place resize
    by: "^Resources a resize"
    gap: The API server's own validation, quotas, and the order in which several deferred resizes are retried.
  - area: Pod-level resources
    by: "^Resources (at the level of the pod|shares a pod-level|with huge pages a pod-level)"
    gap: Their resize, which is alpha.
  - area: Memory manager
    by: "^Resources the Memory Manager|exclusive CPUs and memory"
    gap: The manager's metrics. On a machine with one NUMA node, pinning shows only in the manager's state.
  - area: Topology manager
    by: "Topology Manager"
    gap: The policy options, and the metrics of alignment other than its count in the pod scope.
  - area: Hugepages
    by: "^Resources .*huge pages"
    gap: A container's own limit, which containerd does not set by default, pages of 1 GiB, and a pool whose size changes.
  - area: Swap
    by: "^Resources (.* swap under NoSwap|under LimitedSwap|on a host with swap)"
    gap: That volumes in memory are never swapped, and the part of swap in eviction.
  - area: Memory QoS
    by: "^Resources (under|without) Memory QoS"
    gap: The memory.low of Burstable pods from 1.36, and the protection of reserved cgroups.
  - area: Pressure stall information
    by: "^Resources pressure stalls|container_pressure_"
  - area: Device plugins
    by: "^Devices (?!the pod resources API)"
    gap: Annotations for the runtime, and the alpha device health in a pod's status.
  - area: Pod resources API
    by: "^(Devices|DRA) .*the pod resources API"
    gap: The v1alpha1 service, and the rate limit.
  - area: Dynamic resource allocation
    by: "^DRA "
    gap: Extended resources that DRA backs, and devices with consumable capacity.
