// How nodeproof asks the add-ons of an existing cluster to leave its pods as they are, and where they are.

const NO_MESH = { "istio.io/dataplane-mode": "none", "kuma.io/sidecar-injection": "disabled" };

export const NAMESPACE_MARKS = {
  labels: { ...NO_MESH, "istio-injection": "disabled" } as Record<string, string>,
  annotations: { "linkerd.io/inject": "disabled" } as Record<string, string>,
};

export const POD_MARKS = {
  labels: { ...NO_MESH, "sidecar.istio.io/inject": "false" } as Record<string, string>,
  annotations: {
    "linkerd.io/inject": "disabled",
    "consul.hashicorp.com/connect-inject": "false",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
    "karpenter.sh/do-not-disrupt": "true",
  } as Record<string, string>,
};
