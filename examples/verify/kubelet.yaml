# A kubelet config. nodeproof gives it to the worker of a plain cluster.
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
maxPods: 64
syncFrequency: 150s
runtimeRequestTimeout: 0s
protectKernelDefaults: false
systemReserved:
  cpu: 250m
cgroupDriver: cgroupfs
