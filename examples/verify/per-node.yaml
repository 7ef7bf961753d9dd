# kind creates this cluster without complaint, and the worker never sees its own patch.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    imageMinimumGCAge: 300s
nodes:
  - role: control-plane
  - role: worker
    labels:
      tier: batch
    kubeadmConfigPatches:
      - |
        kind: KubeletConfiguration
        cpuManagerPolicy: static
      - |
        kind: JoinConfiguration
        nodeRegistration:
          kubeletExtraArgs:
            kube-reserved: cpu=200m
