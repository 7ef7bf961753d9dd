behaviours:
  - file: common/storage/configmap_volume.go
    behaviour: Root and other users find a file for each key
    by: "^Volumes of (a ConfigMap have a file for each key|ConfigMaps and Secrets let root)"
  - file: common/storage/configmap_volume.go
    behaviour: Root and other users find each item at its path
    by: "^Volumes of (a ConfigMap have only their own items|ConfigMaps and Secrets let root)"
  - file: common/storage/configmap_volume.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of a ConfigMap give a file its item's mode"
  - file: common/storage/configmap_volume.go
    behaviour: A pod mounts the same object twice
    by: "^Volumes of a ConfigMap .*one object backs two"
  - file: common/storage/configmap_volume.go
    behaviour: Bytes that are not text arrive unchanged
    by: "^Volumes of a ConfigMap .*bytes intact"
  - file: common/storage/configmap_volume.go
    behaviour: The files follow an edit
    by: "^Volumes of (a ConfigMap follow keys|ConfigMaps and Secrets follow an edit with)"
  - file: common/storage/configmap_volume.go
    behaviour: The files follow an optional object that comes, changes and goes
    by: "^Volumes of a ConfigMap follow an optional object"
  - file: common/storage/downwardapi_volume.go
    behaviour: Files give the requests and limits of CPU and memory
    by: "^Volumes of the downward API give each container's requests"
  - file: common/storage/downwardapi_volume.go
    behaviour: The node's allocatable stands in for a limit that is not set
    by: "^Volumes of the downward API give the node's allocatable"
  - file: common/storage/downwardapi_volume.go
    behaviour: A file gives the pod's name
    by: "^Volumes of the downward API give the pod's name"
  - file: common/storage/downwardapi_volume.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of the downward API give a file its item's mode"
  - file: common/storage/downwardapi_volume.go
    behaviour: The files follow labels and annotations
    by: "^Volumes of the downward API follow labels"
  - file: common/storage/empty_dir.go
    behaviour: Root and other users write files of three modes, on either medium
    by: "^Volumes of an emptyDir .* hold files"
  - file: common/storage/empty_dir.go
    behaviour: The folder has mode 0777 on either medium
    by: "^Volumes of an emptyDir .* begin empty"
  - file: common/storage/host_path.go
    behaviour: The folder has the mode that it has on the node
    by: "^Volumes of a hostPath have the mode"
  - file: common/storage/host_path.go
    behaviour: A pod reads and writes the folder
    by: "^Volumes of a hostPath are read and written"
  - file: common/storage/host_path.go
    behaviour: A subPath shows one part of the folder
    by: "^Volumes of a hostPath show only their subPath"
  - file: common/storage/projected_combined.go
    behaviour: One volume combines three kinds of source
    by: "^Volumes that are projected hold"
  - file: common/storage/projected_configmap.go
    behaviour: Root and other users find a file for each key
    by: "^Volumes of (a projected ConfigMap have a file for each key|ConfigMaps and Secrets let root)"
  - file: common/storage/projected_configmap.go
    behaviour: Root and other users find each item at its path
    by: "^Volumes of (a projected ConfigMap have only their own items|ConfigMaps and Secrets let root)"
  - file: common/storage/projected_configmap.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of a projected ConfigMap give a file its item's mode"
  - file: common/storage/projected_configmap.go
    behaviour: A pod mounts the same object twice
    by: "^Volumes of a projected ConfigMap .*one object backs two"
  - file: common/storage/projected_configmap.go
    behaviour: The files follow an edit
    by: "^Volumes of (a projected ConfigMap follow keys|ConfigMaps and Secrets follow an edit with)"
  - file: common/storage/projected_configmap.go
    behaviour: The files follow an optional object that comes, changes and goes
    by: "^Volumes of a projected ConfigMap follow an optional object"
  - file: common/storage/projected_downwardapi.go
    behaviour: Files give the requests and limits of CPU and memory
    by: "^Volumes of the projected downward API give each container's requests"
  - file: common/storage/projected_downwardapi.go
    behaviour: The node's allocatable stands in for a limit that is not set
    by: "^Volumes of the projected downward API give the node's allocatable"
  - file: common/storage/projected_downwardapi.go
    behaviour: A file gives the pod's name
    by: "^Volumes of the projected downward API give the pod's name"
  - file: common/storage/projected_downwardapi.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of the projected downward API give a file its item's mode"
  - file: common/storage/projected_downwardapi.go
    behaviour: The files follow labels and annotations
    by: "^Volumes of the projected downward API follow labels"
  - file: common/storage/projected_secret.go
    behaviour: Each key is a file
    by: "^Volumes of a projected Secret have a file for each key"
  - file: common/storage/projected_secret.go
    behaviour: Each item is at its path
    by: "^Volumes of a projected Secret have only their own items"
  - file: common/storage/projected_secret.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of a projected Secret give a file its item's mode"
  - file: common/storage/projected_secret.go
    behaviour: fsGroup opens private files to a user other than root
    by: "^Volumes of a projected Secret let a user other than root"
  - file: common/storage/projected_secret.go
    behaviour: A pod mounts the same object twice
    by: "^Volumes of a projected Secret .*one object backs two"
  - file: common/storage/projected_secret.go
    behaviour: A namesake in another namespace is not mounted
    by: "^Volumes of ConfigMaps and Secrets take nothing from a namesake"
  - file: common/storage/projected_secret.go
    behaviour: The files follow an optional object that comes, changes and goes
    by: "^Volumes of a projected Secret follow an optional object"
  - file: common/storage/secrets_volume.go
    behaviour: Each key is a file
    by: "^Volumes of a Secret have a file for each key"
  - file: common/storage/secrets_volume.go
    behaviour: Each item is at its path
    by: "^Volumes of a Secret have only their own items"
  - file: common/storage/secrets_volume.go
    behaviour: A file has its item's mode or the volume's default
    by: "^Volumes of a Secret give a file its item's mode"
  - file: common/storage/secrets_volume.go
    behaviour: fsGroup opens private files to a user other than root
    by: "^Volumes of a Secret let a user other than root"
  - file: common/storage/secrets_volume.go
    behaviour: A pod mounts the same object twice
    by: "^Volumes of a Secret .*one object backs two"
  - file: common/storage/secrets_volume.go
    behaviour: A namesake in another namespace is not mounted
    by: "^Volumes of ConfigMaps and Secrets take nothing from a namesake"
  - file: common/storage/secrets_volume.go
    behaviour: The files follow an optional object that comes, changes and goes
    by: "^Volumes of a Secret follow an optional object"
  - file: e2e_node/volume_manager_test.go
    behaviour: A volume in memory is removed when its pod has finished
    by: "^Volumes in memory are removed"

areas:
  - area: ConfigMap volumes
    by: "^Volumes of (a ConfigMap|ConfigMaps and Secrets) "
  - area: Secret volumes
    by: "^Volumes of (a Secret|ConfigMaps and Secrets) "
  - area: Downward API volumes
    by: "^Volumes of the downward API "
  - area: Projected volumes
    by: "^Volumes (of (a|the) projected|that are projected|of a service account token|of ClusterTrustBundles|of a pod's certificate) "
    gap: A token's rotation is not checked, because it takes eight minutes, and neither is the renewal of a pod's certificate.
  - area: emptyDir and hostPath
    by: "^Volumes (of an emptyDir|of a hostPath|with a subPath|in memory) |^Resources with huge pages .*emptyDir"
  - area: CSI volumes
    by: "^CSI "
    gap: SELinux mounts, a volume limit that changes without a new registration, and the health calls of CSI 1.13.
  - area: Image volumes
    by: "^Volumes from an image |^Containers asks the runtime .*the image and the subPath"
    gap: A subPath into an image is followed only as far as the runtime, because containerd 2.1 ignores it.
  - area: Recursive read-only mounts
    by: "^Volumes with a mount below them (make it read-only|leave it writable)"
