behaviours:
  - file: common/node/pod_admission.go
    behaviour: A pod for another operating system is rejected
    by: ^NodeStatus admission rejects a pod for Windows
  - file: common/node/runtime.go
    behaviour: An image is pulled and runs
    by: ^(ImagePull a cold pull gives|PullCredentials pulls a private image with a pull secret)
  - file: common/node/runtime.go
    behaviour: A pod stays Pending while its image cannot be pulled
    by: ^(ImagePull a missing image gives|PullCredentials keeps a pod Pending)
  - file: common/node/runtime.go
    behaviour: A pull secret opens a private image
    by: ^PullCredentials pulls a private image with a pull secret
  - file: common/node/runtime.go
    behaviour: A private image is refused to a pod with no pull secret
    by: ^PullCredentials (pulls a private image with a pull secret|keeps a pod Pending)
  - file: e2e_node/runtime_conformance_test.go
    behaviour: Credentials in a file on the node open a private image
    by: ^PullCredentials pulls a private image with the node's config.json
  - file: e2e_node/endpoints_test.go
    behaviour: /configz names its apiVersion and kind
    gap: Only 1.36 and later name them, and no spec for that has been seen to pass.
  - file: e2e_node/endpoints_test.go
    behaviour: /configz shows a setting that was changed
    by: ^(NodeStatus /configz shows a threshold that was set|KubeletConfig reads its file when it starts)
  - file: e2e_node/garbage_collector_test.go
    behaviour: Dead containers are pruned to the limit, and all go with their pod
    by: ^GarbageCollection of containers
  - file: e2e_node/image_gc_test.go
    behaviour: An unused image is removed after imageMaximumGCAge
    by: ^GarbageCollection of images with imageMaximumGCAge removes
  - file: e2e_node/image_gc_test.go
    behaviour: A restart of the kubelet does not remove an image early
    by: ^GarbageCollection of images with imageMaximumGCAge does not remove
  - file: e2e_node/mirror_pod_grace_period_test.go
    behaviour: A static pod has its grace period when its file is removed or edited
    by: ^StaticPods gives a pod its grace period
  - file: e2e_node/mirror_pod_grace_period_test.go
    behaviour: The last of many edits during termination is the one that runs
    by: ^StaticPods runs only the last of many edits
  - file: e2e_node/mirror_pod_grace_period_test.go
    behaviour: A static pod finishes terminating after an outage of the runtime
    by: ^StaticPods finishes terminating a pod
  - file: e2e_node/mirror_pod_test.go
    behaviour: An edit of the file replaces the mirror pod
    by: ^StaticPods (replaces a static pod|runs only the last|keeps a mirror pod at generation 1)
  - file: e2e_node/mirror_pod_test.go
    behaviour: A mirror pod that is deleted with a grace period comes back
    by: ^StaticPods recreates a mirror pod that is deleted with a grace period
  - file: e2e_node/mirror_pod_test.go
    behaviour: A mirror pod that is deleted by force comes back
    by: ^StaticPods recreates a mirror pod that is deleted by force
  - file: e2e_node/mirror_pod_test.go
    behaviour: A file that is removed and put back runs again
    by: ^StaticPods runs a pod again that is put back
  - file: e2e_node/mirror_pod_test.go
    behaviour: A static pod starts again after its volume could not be unmounted for a time
    by: ^StaticPods runs a pod again that is put back while its volume
    gap: The volume is a busy tmpfs. Upstream uses NFS, whose server would run in the host's kernel.
  - file: e2e_node/mirror_pod_test.go
    behaviour: A mirror pod stays at generation 1 through edits
    by: ^StaticPods keeps a mirror pod at generation 1
  - file: e2e_node/mirror_pod_test.go
    behaviour: A static pod takes variables from a file
    by: ^StaticPods gives a pod a variable from a file
  - file: e2e_node/mirror_pod_test.go
    behaviour: A static pod is started and ready after a restart of the kubelet
    by: ^StaticPods across a restart of the kubelet leaves a pod with probes
    gap: It may be unready until its first probes have run, which only 1.35 and later rule out.
  - file: e2e_node/static_pod_test.go
    behaviour: A static pod recovers from the loss of its init container or sidecar around a restart of the kubelet
    by: ^StaticPods across a restart of the kubelet .* removed from the runtime
    gap: The lost init container's status is not checked. Up to 1.34 it goes back to PodInitializing (upstream issue 108537).

areas:
  - area: Admission
    by: ^NodeStatus (admission|restores its OS and architecture labels)
  - area: Node lease
    by: ^NodeStatus .*(lease|nodeStatusReportFrequency)
  - area: Static and mirror pods
    by: "^StaticPods "
    gap: No spec uses an NFS volume.
  - area: Graceful node shutdown
    by: "^GracefulShutdown "
    gap: >-
      The specs send logind's signal, and nothing shuts down. They are skipped on a node image without D-Bus. A restart
      of D-Bus, the kubelet's own change of logind's delay, and the wait for unmounted volumes are not checked.
  - area: Kubelet endpoints and authorisation
    by: ^NodeStatus (/configz|the kubelet's port|the kubelet's endpoints)
    gap: /checkpoint needs CRIU. The alpha pages /flagz and /statusz are not checked.
  - area: Pull credentials
    by: "^PullCredentials "
    gap: Of the verification policies for preloaded images, AlwaysVerify is not checked.
  - area: Container and image garbage collection
    by: "^GarbageCollection "
    gap: The order of removal and the stop at imageGCLowThresholdPercent need an image file system that a spec may fill.
