import type { KubernetesVersion } from "./version.js";

export type KubeadmApi = "v1beta2" | "v1beta3" | "v1beta4";

/** The oldest kind that nodeproof boots a release with. An earlier one writes a kubeadm API that 1.37 has dropped. */
export function oldestKindFor(version: KubernetesVersion): string | undefined {
  return version.is(">=1.36") ? "0.32.0" : undefined;
}

/** The API version of the kubeadm config that kind writes. Every kind that may boot a release agrees on it. */
export function kubeadmApiOf(version: KubernetesVersion): KubeadmApi {
  if (version.is("<1.23")) return "v1beta2";
  return version.is("<1.36") ? "v1beta3" : "v1beta4";
}
