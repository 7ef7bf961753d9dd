# Three mistakes that need no cluster to find.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
featureGates:
  EphemeralContainers: true
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    podsPidLimit: 4096
  - |
    kind: InitConfiguration
    apiVersion: kubeadm.k8s.io/v1beta4
    nodeRegistration:
      name: edge
