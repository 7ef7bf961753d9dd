import type { KubernetesVersion } from "../model/version.js";
import { checkShape } from "./check-shape.js";
import { holds } from "./config-paths.js";
import { factsOf } from "./facts.js";
import { chooseFrom, listOf, nearest, show, unread, type Finding } from "./finding.js";
import { FLAGS_PATH, flagsOf, isRegistration, KUBELET, reads, type KindNode } from "./kind-nodes.js";
import type { Edit } from "./kind-patches.js";
import { checkKubeletShape } from "./plan-kubelet.js";
import { fieldSettings } from "./plan.js";

const KINDS = ["ClusterConfiguration", "InitConfiguration", "JoinConfiguration", KUBELET, "KubeProxyConfiguration"];

export interface Scene {
  nodes: KindNode[];
  first: KindNode;
  version: KubernetesVersion;
}

/** The kind that a patch is meant for, even if that is misspelt or left out. */
export function intendedKind({ patch, content }: Edit, version: KubernetesVersion): string | undefined {
  if (patch.kind) return nearest(patch.kind, KINDS);
  const keys = content.entries.map(([key]) => key).filter((key) => key !== "apiVersion" && key !== "metadata");
  const fitting = KINDS.filter((kind) => keys.every((key) => factsOf(kind, version).about(key).some(Boolean)));
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** Whether what an edit asks for holds on a node all the same, through another patch. */
function holdsAnyway(edit: Edit, node: KindNode, { first }: Scene): boolean {
  const { kind } = edit.patch;
  const document = isRegistration(kind) ? node.documents.get(node.registration) : first.documents.get(kind);
  const settings = fieldSettings(edit.content);
  return !!document && settings.length > 0 && settings.every(({ path, asked }) => holds(document, path, asked));
}

function whyUnmatched(edit: Edit, { first, version }: Scene): Pick<Finding, "message" | "fix" | "line"> {
  const { kind, apiVersion, header, operations } = edit.patch;
  const ignored = "so the patch matches nothing and is silently ignored";
  const right = first.documents.get(kind)?.apiVersion as string | undefined;
  if (right) {
    const [group, release] = right.split("/");
    const written = operations ? `group: ${group} and version: ${release} (${right})` : `apiVersion: ${right}`;
    return {
      line: (header.at("apiVersion") ?? header.at("version") ?? header).line,
      message: `kind writes its ${kind} for ${version.series} as ${right}, not ${show(apiVersion)}, ${ignored}`,
      fix: `Write ${written}, or leave ${operations ? "both" : "it"} out.`,
    };
  }
  const line = (header.at("kind") ?? header).line;
  if (KINDS.includes(kind)) {
    return {
      line,
      message: `with kubeProxyMode none kind writes no ${kind}, ${ignored}`,
      fix: "Remove one of the two.",
    };
  }
  if (kind) return { line, message: `kind writes no ${show(kind)}, ${ignored}`, fix: chooseFrom(kind, KINDS) };
  const fix = `Add kind: ${intendedKind(edit, version) ?? listOf(KINDS, "or")}.`;
  return { line, message: `there is no kind, ${ignored}`, fix };
}

function whyUnread({ patch: { kind } }: Edit, node: KindNode): Pick<Finding, "message" | "fix"> {
  const message = `${node.name} runs kubeadm ${node.isFirst ? "init" : "join"}, which silently ignores its ${kind}`;
  if (isRegistration(kind)) return { message, fix: `Write kind: ${node.registration}.` };
  return { message, fix: "Move the patch to the top-level kubeadmConfigPatches." };
}

function checkContent(edit: Edit, isRead: boolean, version: KubernetesVersion): Finding[] {
  const { kind, apiVersion } = edit.patch;
  // kind strips the metadata that its older releases needed.
  const content = edit.content.without("metadata");
  // The facts are those of the apiVersion that kind writes, and say nothing of a patch for another.
  if (!KINDS.includes(kind) || (!edit.isMatched && apiVersion && kind !== KUBELET)) return [];
  const findings =
    kind === KUBELET
      ? checkKubeletShape(content, version)
      : checkShape(content, { facts: factsOf(kind, version), unknownField: "error" });
  return isRead && edit.isMatched ? findings : unread(findings);
}

/** `scope` holds the nodes that the patch is written for: one, or all. */
function checkEdit(edit: Edit, scope: KindNode[], scene: Scene, isApplied: boolean): Finding[] {
  const { content: at, patch } = edit;
  const isRead = scope.some((node) => reads(node, patch.kind)) || (isApplied && patch.kind === KUBELET);
  const findings = checkContent(edit, isRead, scene.version);
  const isHarmless = scope.some((node) => holdsAnyway(edit, node, scene));
  if (!edit.isMatched) {
    findings.push({ severity: isHarmless ? "warning" : "error", at, isObstacle: true, ...whyUnmatched(edit, scene) });
  } else if (!isRead && !isHarmless && patch.kind !== KUBELET) {
    const line = patch.header.at("kind")?.line;
    findings.push({ severity: "error", at, line, isObstacle: true, ...whyUnread(edit, scope[0]!) });
  }
  return findings;
}

/** A cluster-wide InitConfiguration looks as if it were for every node. */
function checkSharedInitFlags({ patch, content, isMatched }: Edit, { nodes }: Scene): Finding[] {
  const flags = isMatched && patch.kind === "InitConfiguration" ? (content.at(...FLAGS_PATH)?.entries ?? []) : [];
  return flags.flatMap<Finding>(([flag, at]) => {
    const lacking = nodes.filter((node) => !node.isFirst && !flagsOf(node).has(flag)).map(({ name }) => name);
    const message = `--${show(flag)} is in an InitConfiguration, so it does not reach ${listOf(lacking)}`;
    const fix = "For all nodes, add a JoinConfiguration patch. For one, move the patch under that node.";
    return lacking.length > 0 ? [{ severity: "warning", at, message, fix }] : [];
  });
}

/** Finds patches that are malformed, match nothing, or are on a node that never reads them. */
export function checkPatches(scene: Scene, isApplied: boolean): Finding[] {
  const { nodes } = scene;
  return nodes.flatMap((node) => [
    ...node.clusterEdits.flatMap((edit) => checkEdit(edit, nodes, scene, isApplied)),
    ...(node.isFirst ? node.clusterEdits.flatMap((edit) => checkSharedInitFlags(edit, scene)) : []),
    ...node.ownEdits.flatMap((edit) => checkEdit(edit, [node], scene, isApplied)),
  ]);
}
