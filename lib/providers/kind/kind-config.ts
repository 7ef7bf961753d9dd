import { stringify } from "yaml";
import type { PlainObject } from "../../base/objects.js";
import { needsCgroupV1Consent } from "./engine/capabilities.js";
import type { EngineFacts } from "./engine/engine.js";
import type { NodeImage } from "./image/node-image.js";
import { OWN_REPOSITORY } from "./image/release-layer.js";
import { ContainerdConfig, type CgroupDriver } from "./node/containerd-config.js";

export type KindNode = PlainObject & { role?: string; image?: string };

export type KindConfig = PlainObject & {
  nodes?: KindNode[];
  featureGates?: Record<string, boolean>;
  runtimeConfig?: Record<string, string>;
  kubeadmConfigPatches?: string[];
  containerdConfigPatches?: string[];
};

/** The cluster with these KubeletConfiguration fields on every node, over any that it sets itself. */
export function withKubeletFields(config: KindConfig, fields: PlainObject): KindConfig {
  const patch = stringify({ kind: "KubeletConfiguration", ...fields });
  return { ...config, kubeadmConfigPatches: [...(config.kubeadmConfigPatches ?? []), patch] };
}

/** The cluster with this cgroup driver in every kubelet and in every runtime, which must agree from the boot on. */
export function withCgroupDriver(config: KindConfig, cgroupDriver: CgroupDriver, image: NodeImage): KindConfig {
  const patch = new ContainerdConfig(image.containerdConfig).cgroupDriverPatch(cgroupDriver);
  return {
    ...withKubeletFields(config, { cgroupDriver }),
    containerdConfigPatches: [...(config.containerdConfigPatches ?? []), patch],
  };
}

/** The API that a gate's feature has before it is stable, which no API server serves unasked. */
const UNSTABLE_APIS: { gate: string; versions: string; api: string }[] = [
  { gate: "DynamicResourceAllocation", versions: "1.32 - 1.33", api: "resource.k8s.io/v1beta1" },
  { gate: "ClusterTrustBundle", versions: "1.27 - 1.32", api: "certificates.k8s.io/v1alpha1" },
  { gate: "ClusterTrustBundle", versions: ">=1.33", api: "certificates.k8s.io/v1beta1" },
  { gate: "PodCertificateRequest", versions: "1.34", api: "certificates.k8s.io/v1alpha1" },
  { gate: "PodCertificateRequest", versions: ">=1.35", api: "certificates.k8s.io/v1beta1" },
];

/** The cluster with the APIs that these gates need. */
export function withApisOf(gates: Record<string, boolean>, config: KindConfig, { version }: NodeImage): KindConfig {
  const needed = UNSTABLE_APIS.filter(({ gate, versions }) => gates[gate] && version.is(versions));
  if (needed.length === 0) return config;
  const served = Object.fromEntries(needed.map(({ api }) => [api, "true"]));
  return { ...config, runtimeConfig: { ...served, ...config.runtimeConfig } };
}

/** Adds what the image and the host need. These patches come first, so the user's own win. */
export function completeKindConfig(config: KindConfig, image: NodeImage, facts: EngineFacts): KindConfig {
  const patches: PlainObject[] = [];
  if (image.etcdTag !== undefined) {
    patches.push({
      kind: "ClusterConfiguration",
      etcd: { local: { imageRepository: OWN_REPOSITORY, imageTag: image.etcdTag } },
    });
  }
  if (needsCgroupV1Consent(image.version, facts)) patches.push({ kind: "KubeletConfiguration", failCgroupV1: false });
  return {
    kind: "Cluster",
    apiVersion: "kind.x-k8s.io/v1alpha4",
    ...config,
    kubeadmConfigPatches: [...patches.map((patch) => stringify(patch)), ...(config.kubeadmConfigPatches ?? [])],
    // Whatever image a node names would boot without the metadata guard.
    nodes: (config.nodes?.length ? config.nodes : [{ role: "control-plane" }]).map((node) => ({
      ...node,
      image: image.bootable,
    })),
  };
}
