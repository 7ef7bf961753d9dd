import { isPlainObject, mergePatch, type PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { valueAt } from "../paths.js";
import { argsByName } from "./extra-args.js";
import type { Diagnostic } from "../diagnostic.js";
import { normalFlag } from "../facts/flags.js";
import { GENERATED, kindDocuments } from "./defaults.js";
import { applyPatch, readPatches, type Edit, type Patch } from "./patches.js";
import type { Budget } from "../read/limits.js";
import type { Located } from "../read/located.js";

export const KUBELET = "KubeletConfiguration";
export const FLAGS_PATH = ["nodeRegistration", "kubeletExtraArgs"];

/** A node of a kind config, with the kubeadm config that kind would write for it. */
export interface SimulatedNode {
  name: string;
  at: Located | undefined;
  /** The first control plane runs `kubeadm init`, and every other node `kubeadm join`. */
  isFirst: boolean;
  registration: "InitConfiguration" | "JoinConfiguration";
  clusterEdits: Edit[];
  ownEdits: Edit[];
  /** Its KubeletConfiguration before its own patches. */
  shared: PlainObject;
  documents: Map<string, PlainObject>;
}

/** Does what kind does with the patches: for each node, the cluster's first and then the node's own. */
export function simulateKind(
  cluster: Located,
  version: KubernetesVersion,
  budget: Budget,
  diagnostics: Diagnostic[],
): SimulatedNode[] {
  const gates = cluster.at("featureGates")?.value;
  const traits = {
    ipFamily: cluster.textAt("networking", "ipFamily"),
    kubeProxyMode: cluster.textAt("networking", "kubeProxyMode") || undefined,
    featureGates: isPlainObject(gates) ? mergePatch({}, gates) : {},
  };
  const clusterPatches = readPatches(cluster, budget, diagnostics);
  const listed = cluster.at("nodes")?.items.filter(({ isMap }) => isMap) ?? [];
  const counts = { "control-plane": 0, worker: 0 };
  const nodes = (listed.length > 0 ? listed : [undefined]).map((at): SimulatedNode => {
    const role = (at?.textAt("role") || "control-plane") === "control-plane" ? "control-plane" : "worker";
    const name = ++counts[role] === 1 ? role : `${role}${counts[role]}`;
    const documents = kindDocuments(version, traits, role === "control-plane");
    for (const part of [cluster.at("featureGates"), at?.at("labels")]) if (part) budget.spendOnChecks(part);
    const apply = (patch: Patch): Edit[] => applyPatch(documents, patch, budget, diagnostics);
    const clusterEdits = clusterPatches.flatMap(apply);
    const shared = documents.get(KUBELET)!;
    const ownEdits = readPatches(at, budget, diagnostics).flatMap(apply);
    const isFirst = name === "control-plane";
    const registration = isFirst ? "InitConfiguration" : "JoinConfiguration";
    return { name, at, isFirst, registration, clusterEdits, ownEdits, shared, documents };
  });
  const leaking = nodes.find(({ isFirst }) => isFirst)?.ownEdits.filter(({ patch }) => patch.kind === KUBELET) ?? [];
  for (const { content } of leaking)
    budget.spendOnChecks({ line: content.line, size: content.size * (nodes.length - 1) });
  return nodes;
}

export function isRegistration(kind: string): boolean {
  return kind === "InitConfiguration" || kind === "JoinConfiguration";
}

/** Whether kubeadm reads this node's document of that kind. A joining node downloads all but its JoinConfiguration. */
export function reads(node: SimulatedNode, kind: string): boolean {
  return isRegistration(kind) ? kind === node.registration : node.isFirst;
}

/** The last place where the file's patches set a path of one of the node's documents. */
export function placeOf({ clusterEdits, ownEdits }: SimulatedNode, kind: string, path: string[]): Located | undefined {
  const edits = [...clusterEdits, ...ownEdits].filter(({ isMatched, patch }) => isMatched && patch.kind === kind);
  return edits.findLast(({ content }) => content.at(...path))?.content.at(...path);
}

/** The kubelet's extra flags. One that kind sets and no patch touches has the value GENERATED. */
export function flagsOf({ documents, registration }: SimulatedNode): Map<string, string> {
  const flags = valueAt(documents.get(registration), FLAGS_PATH);
  const entries = Object.entries(flags ? argsByName(flags) : { "provider-id": GENERATED });
  return new Map(
    entries.map(([name, value]) => [normalFlag(name), typeof value === "string" ? value : JSON.stringify(value)]),
  );
}
