# The fields that cannot act on a Linux kind node, by the reason. A field that only lacks a spec does not belong here.
pod:
  Only the scheduler reads it.:
    - PodSpec.schedulerName
    - PodSpec.preemptionPolicy
    - PodSpec.topologySpreadConstraints
    - PodSpec.schedulingGates
    - Affinity.podAffinity
    - Affinity.podAntiAffinity
    - NodeAffinity.preferredDuringSchedulingIgnoredDuringExecution
  Only the API server or a controller reads it.:
    - PodSpec.nodeName
    - PodSpec.serviceAccount
    - PodSpec.automountServiceAccountToken
    - Toleration.tolerationSeconds
    - EphemeralVolumeSource.volumeClaimTemplate
  The API server sets it from a class, so it cannot be withheld.:
    - PodSpec.priority
    - PodSpec.overhead
  The API server allows only its default.:
    - ObjectFieldSelector.apiVersion
  It is for Windows.:
    - SecurityContext.windowsOptions
    - PodSecurityContext.windowsOptions
  It needs SELinux.:
    - SecurityContext.seLinuxOptions
    - PodSecurityContext.seLinuxOptions
    - PodSecurityContext.seLinuxChangePolicy
  It needs storage outside the node, or its driver has left the kubelet.:
    - Volume.gcePersistentDisk
    - Volume.awsElasticBlockStore
    - Volume.gitRepo
    - Volume.nfs
    - Volume.iscsi
    - Volume.glusterfs
    - Volume.rbd
    - Volume.cinder
    - Volume.cephfs
    - Volume.flocker
    - Volume.fc
    - Volume.azureFile
    - Volume.vsphereVolume
    - Volume.quobyte
    - Volume.azureDisk
    - Volume.photonPersistentDisk
    - Volume.portworxVolume
    - Volume.scaleIO
    - Volume.storageos
kubelet:
  It names the file's type.:
    - KubeletConfiguration.kind
    - KubeletConfiguration.apiVersion
  Only a kubelet without an API server reads it.:
    - KubeletConfiguration.podCIDR
  The kubelet takes it from the runtime.:
    - KubeletConfiguration.cgroupDriver
  The kubelet no longer acts on it.:
    - KubeletConfiguration.runOnce
    - KubeletConfiguration.iptablesMasqueradeBit
    - KubeletConfiguration.iptablesDropBit
    - KubeletConfiguration.streamingConnectionIdleTimeout
    - KubeletConfiguration.hairpinMode
cri:
  It says which pod or container the call is about.:
    - CreateContainerRequest.pod_sandbox_id
    - UpdateContainerResourcesRequest.container_id
  It is for Windows.:
    - PodSandboxConfig.windows
    - ContainerConfig.windows
    - UpdateContainerResourcesRequest.windows
  It needs SELinux.:
    - LinuxSandboxSecurityContext.selinux_options
    - LinuxContainerSecurityContext.selinux_options
    - Mount.selinux_relabel
  The kubelet sends only its default.:
    - IDMapping.container_id
  The kubelet never sends it.:
    - LinuxSandboxSecurityContext.readonly_rootfs
    - LinuxSandboxSecurityContext.apparmor
    - Capability.add_ambient_capabilities
    - UpdateContainerResourcesRequest.annotations
    - LinuxSandboxSecurityContext.seccomp_profile_path
    - LinuxContainerSecurityContext.seccomp_profile_path
