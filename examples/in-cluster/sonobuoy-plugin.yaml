# For `sonobuoy run --plugin FILE`, with your own registry in place of registry.example.com. See docs/in-cluster.md.
sonobuoy-config:
  # One pod tests every node through the API server, so this is no DaemonSet.
  driver: Job
  plugin-name: nodeproof
  description: Checks that the cluster's kubelets behave as Kubernetes says they do.
  result-format: junit
  result-files: [junit_nodeproof_01.xml]
spec:
  name: plugin
  image: registry.example.com/nodeproof:0.2.0
  command: [nodeproof-pod, sonobuoy]
  # `run` or `verify`, with any option that goes with --kubeconfig.
  args:
    - run
    - --image-registry=registry.example.com
  env:
    # The cluster's name in the reports.
    - { name: CLUSTER_NAME, value: in-cluster }
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 4Gi }
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    capabilities: { drop: [ALL] }
    seccompProfile: { type: RuntimeDefault }
  volumeMounts:
    - { name: results, mountPath: /tmp/sonobuoy/results }
