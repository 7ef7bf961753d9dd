# Upstream's node tests of the CPU manager, eviction, image pulls, statistics and the kubelet's configuration.
# `by` is a regular expression for the titles of our specs; `gap` says what is not covered, and why.
behaviours:
  - file: e2e_node/summary_test.go
    behaviour: The Summary API gives the usage of the node, its system containers, pods and containers
    by: "^SummaryAPI (has every field|keeps the times|lists the kubelet and the runtime)"
  - file: e2e_node/container_metrics_test.go
    behaviour: /metrics/cadvisor has the families of a running container
    by: '^Metrics /metrics/cadvisor (lists the same families|has the "pods" families)'
    gap: The `container_fs_*` and block I/O families are not checked, because they depend on the runtime and the disk.

areas:
  - area: PID limits
    by: "^KubeletConfig holds a pod to podPidsLimit"
  - area: CPU manager
    by: "^CPUManager |^Metrics counts one pinning error"
    gap: >-
      No container holds more than two exclusive CPUs, and the CFS quota is read for the container but not for its pod.
      Uncore cache alignment, pairs of policy options and the alignment metrics need SMT, a split last-level cache or
      several NUMA nodes. No spec uses pod-level resources, or turns off gates that current releases lock on.
  - area: Eviction
    by: "^Eviction |^Metrics kubelet_evictions"
    gap: >-
      The imagefs and containerfs signals and the removal of images before an eviction are not covered, because a node's
      images are on the host's disk, which no spec may fill. Project quotas and a split disk need a disk of their own. No
      spec evicts with pod-level resources or with the alpha gate PodAndContainerStatsFromCRI, and DisruptionTarget is
      checked under disk pressure only.
  - area: Critical pods
    by: "^Eviction (spares a (critical|static) pod|preempts one pod|marks a pod that it preempts)"
  - area: Image pulls
    by: "^ImagePull (a cold pull|a missing image|a pod starts by itself|a serial pull|a parallel pull|a pull beyond)"
    gap: A failed pull is seen to back off and to be tried again, but the lengths of the back-off are not measured.
  - area: Checkpoints
    gap: A checkpoint needs CRIU, which node images do not have.
  - area: Summary API
    by: "^SummaryAPI |^Resources pressure stalls"
  - area: Resource and cAdvisor metrics
    by: "^Metrics (/metrics/(resource|cadvisor)|container_|machine_)|agrees with /metrics/resource"
    gap: The `container_fs_*` and block I/O families are not checked, because they depend on the runtime and the disk.
  - area: Drop-in configuration
    by: "^KubeletConfig .*drop-in"
  - area: Dynamic configuration
    by: "^DynamicKubeletConfig "
    gap: Upstream's run of 100 changes is made only under `--real-time`. Otherwise there are 4.
  - area: Start-up modes
    by: "^KubeletConfig takes the cgroup driver"
    gap: >-
      No spec runs a kubelet without an API server, since the runner watches a node through it, or contends for the lock
      file.
  - area: Density and performance
    by: "^Cost "
    gap: >-
      Cost looks for leaks and compares two kubelets on a small node. It asserts no absolute limit, since none is
      documented.
