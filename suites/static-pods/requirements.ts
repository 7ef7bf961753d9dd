import type { Requirements } from "nodeproof";

/** Mirror pods are made and mended when the kubelet syncs a pod, which by default is once a minute. */
export const QUICK_SYNC: Requirements = { kubelet: { syncFrequency: "3s" } };
