# The cluster in the guest, where an idle control plane would otherwise take a whole CPU.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    extraMounts:
      - { hostPath: /etc/kubeadm-patches, containerPath: /kind/kubeadm-patches, readOnly: true }
      # Importing its images under emulation would take longer than kubeadm waits.
      - { hostPath: /var/lib/docker/control-plane, containerPath: /kind/prepared, readOnly: true }
      - hostPath: /var/lib/docker/control-plane/containerd.conf
        containerPath: /etc/systemd/system/containerd.service.d/prepared.conf
        readOnly: true
      - hostPath: /var/lib/docker/control-plane/import-images.conf
        containerPath: /etc/systemd/system/import-images.service.d/prepared.conf
        readOnly: true
      - hostPath: /var/lib/docker/control-plane/kubelet.conf
        containerPath: /etc/systemd/system/kubelet.service.d/prepared.conf
        readOnly: true
kubeadmConfigPatches:
  - |
    kind: InitConfiguration
    patches:
      directory: /kind/kubeadm-patches
