import { stringify } from "yaml";
import type { PlainObject } from "../base/objects.js";
import { needsCgroupV1Consent } from "../host/capabilities.js";
import type { EngineFacts } from "../host/engine.js";
import type { NodeImage } from "../image/node-image.js";
import { OWN_REPOSITORY } from "../image/release-layer.js";

export type KindNode = PlainObject & { role?: string; image?: string };

export type KindConfig = PlainObject & {
  nodes?: KindNode[];
  featureGates?: Record<string, boolean>;
  kubeadmConfigPatches?: string[];
  containerdConfigPatches?: string[];
};

export const REGISTRY_HOSTS_FOLDER = "/etc/containerd/certs.d";

/** Lets a spec add a registry mirror without restarting containerd. */
export const REGISTRY_HOSTS_PATCH = `[plugins."io.containerd.grpc.v1.cri".registry]\nconfig_path = "${REGISTRY_HOSTS_FOLDER}"\n`;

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
