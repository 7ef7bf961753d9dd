# The least that `nodeproof run --kubeconfig` needs to run every spec. `verify` needs only the first two rules.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeproof
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [nodes/proxy], verbs: [get] }
  - { apiGroups: [""], resources: [namespaces], verbs: [create, list, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, patch, delete, deletecollection] }
  - { apiGroups: [""], resources: [pods/exec, pods/attach, pods/portforward], verbs: [create, get] }
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - { apiGroups: [""], resources: [pods/ephemeralcontainers, pods/resize, pods/status], verbs: [patch] }
  - { apiGroups: [""], resources: [configmaps, services], verbs: [create, get, patch, delete] }
  - { apiGroups: [""], resources: [secrets, serviceaccounts], verbs: [create, patch, delete] }
  - { apiGroups: [""], resources: [events, limitranges], verbs: [list] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get] }
