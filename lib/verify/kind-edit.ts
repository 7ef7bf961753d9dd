import { stringify } from "yaml";
import type { PlainObject } from "../base/objects.js";
import { KUBELET } from "./kind-nodes.js";

interface NodeConfig extends PlainObject {
  role?: string;
  kubeadmConfigPatches?: string[];
  kubeadmConfigPatchesJSON6902?: PlainObject[];
}

function editFirstNode(config: PlainObject, edit: (node: NodeConfig) => NodeConfig): PlainObject {
  const listed = (config.nodes ?? []) as NodeConfig[];
  const nodes = listed.length > 0 ? listed : [{}];
  const first = nodes.find(({ role }) => role !== "worker");
  return { ...config, nodes: nodes.map((node) => (node === first ? edit(node) : node)) };
}

/** A copy of a kind config with a last merge patch on the KubeletConfiguration that every node gets. */
export function withKubeletPatch(config: PlainObject, patch: PlainObject): PlainObject {
  const text = stringify({ ...patch, kind: KUBELET }, { version: "1.1" });
  return editFirstNode(config, (node) => ({
    ...node,
    kubeadmConfigPatches: [...(node.kubeadmConfigPatches ?? []), text],
  }));
}

/** A copy without the first control plane's JSON patches of that configuration, which kind applies after all others. */
export function withoutKubeletJsonPatches(config: PlainObject): PlainObject {
  return editFirstNode(config, (node) => ({
    ...node,
    kubeadmConfigPatchesJSON6902: (node.kubeadmConfigPatchesJSON6902 ?? []).filter(({ kind }) => kind !== KUBELET),
  }));
}
