import { stringify } from "yaml";
import type { PlainObject } from "../../base/objects.js";
import { KUBELET } from "./nodes.js";

interface NodeConfig extends PlainObject {
  role?: string;
  kubeadmConfigPatches?: string[];
  kubeadmConfigPatchesJSON6902?: PlainObject[];
}

function nodesOf(config: PlainObject): NodeConfig[] {
  const listed = (config.nodes ?? []) as NodeConfig[];
  return listed.length > 0 ? listed : [{}];
}

function firstControlPlane(config: PlainObject): number {
  return nodesOf(config).findIndex(({ role }) => role !== "worker");
}

function editNode(config: PlainObject, index: number, edit: (node: NodeConfig) => NodeConfig): PlainObject {
  return { ...config, nodes: nodesOf(config).map((node, at) => (at === index ? edit(node) : node)) };
}

/** A copy of a kind config with a last merge patch on one node. */
export function withNodePatch(config: PlainObject, index: number, patch: PlainObject): PlainObject {
  return editNode(config, index, (node) => ({
    ...node,
    kubeadmConfigPatches: [...(node.kubeadmConfigPatches ?? []), stringify(patch, { version: "1.1" })],
  }));
}

/** A copy with a last merge patch on the KubeletConfiguration that every node gets. */
export function withKubeletPatch(config: PlainObject, patch: PlainObject): PlainObject {
  return withNodePatch(config, firstControlPlane(config), { ...patch, kind: KUBELET });
}

/** A copy without the first control plane's JSON patches of that configuration, which kind applies after all others. */
export function withoutKubeletJsonPatches(config: PlainObject): PlainObject {
  return editNode(config, firstControlPlane(config), (node) => ({
    ...node,
    kubeadmConfigPatchesJSON6902: (node.kubeadmConfigPatchesJSON6902 ?? []).filter(({ kind }) => kind !== KUBELET),
  }));
}
