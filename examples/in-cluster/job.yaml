# Runs nodeproof inside the cluster that it tests. docs/in-cluster.md gives the commands.
# Apply it together with ../existing/cluster-role.yaml, with your own registry in place of registry.example.com.
apiVersion: v1
kind: Namespace
metadata:
  name: nodeproof
  labels:
    pod-security.kubernetes.io/enforce: restricted
    # A mesh's sidecar would keep a shard's pod from ending.
    istio-injection: disabled
  annotations:
    linkerd.io/inject: disabled
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: nodeproof, namespace: nodeproof }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: nodeproof }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodeproof }
subjects:
  - { kind: ServiceAccount, name: nodeproof, namespace: nodeproof }
---
# The pod that keeps the reports may only read the Job.
apiVersion: v1
kind: ServiceAccount
metadata: { name: reports, namespace: nodeproof }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: read-jobs, namespace: nodeproof }
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: read-jobs, namespace: nodeproof }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-jobs }
subjects:
  - { kind: ServiceAccount, name: nodeproof, namespace: nodeproof }
  - { kind: ServiceAccount, name: reports, namespace: nodeproof }
---
apiVersion: v1
kind: Pod
metadata:
  name: reports
  namespace: nodeproof
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
spec:
  serviceAccountName: reports
  nodeSelector: { kubernetes.io/os: linux }
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
  containers:
    - name: reports
      image: registry.example.com/nodeproof:0.2.0
      command: [nodeproof-pod, keep]
      env:
        - { name: JOB_NAME, value: nodeproof }
      resources:
        requests: { cpu: 50m, memory: 256Mi }
        limits: { memory: 4Gi }
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: reports, mountPath: /reports }
        - { name: tmp, mountPath: /tmp }
  volumes:
    - { name: reports, emptyDir: {} }
    - { name: tmp, emptyDir: {} }
---
apiVersion: batch/v1
kind: Job
metadata: { name: nodeproof, namespace: nodeproof }
spec:
  completionMode: Indexed
  # The number of shards, and how many of them run at once.
  completions: 2
  parallelism: 2
  # A shard that fails is not run again, and does not end the others.
  backoffLimitPerIndex: 0
  template:
    metadata:
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        karpenter.sh/do-not-disrupt: "true"
    spec:
      serviceAccountName: nodeproof
      restartPolicy: Never
      nodeSelector: { kubernetes.io/os: linux }
      # A shard that is told to end removes its namespaces first, and delivers what it has.
      terminationGracePeriodSeconds: 420
      # The sandbox then reaps the processes that a lane leaves.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nodeproof
          image: registry.example.com/nodeproof:0.2.0
          command: [nodeproof-pod, shard]
          # `run` or `verify`, with any option that goes with --kubeconfig.
          args:
            - run
            - --image-registry=registry.example.com
          env:
            # The cluster's name in the reports.
            - { name: CLUSTER_NAME, value: in-cluster }
            - { name: REPORTS_POD, value: reports }
            - name: JOB_NAME
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['job-name']" } }
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
