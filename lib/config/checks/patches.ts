import type { KubernetesVersion } from "../../model/version.js";
import { checkShape } from "./shape.js";
import { holds } from "../paths.js";
import { argsPaths, isArgsField, takesArgLists, withArgMaps } from "../kind/extra-args.js";
import { factsOf, type Facts } from "../facts/facts.js";
import { chooseFrom, listOf, nearest, show, unread, type Diagnostic } from "../diagnostic.js";
import { kubeadmApiVersion } from "../kind/defaults.js";
import { FLAGS_PATH, flagsOf, isRegistration, KUBELET, reads, type SimulatedNode } from "../kind/nodes.js";
import type { Edit } from "../kind/patches.js";
import { checkKubeletShape } from "../plan/kubelet.js";
import { fieldSettings } from "../plan/plan.js";

const KINDS = ["ClusterConfiguration", "InitConfiguration", "JoinConfiguration", KUBELET, "KubeProxyConfiguration"];

export interface Scene {
  nodes: SimulatedNode[];
  first: SimulatedNode;
  version: KubernetesVersion;
}

/** The kind that a patch is meant for, even if that is misspelt or left out. */
export function intendedKind({ patch, content }: Edit, version: KubernetesVersion): string | undefined {
  if (patch.kind) return nearest(patch.kind, KINDS);
  const keys = content.entries.map(([key]) => key).filter((key) => key !== "apiVersion" && key !== "metadata");
  const fitting = KINDS.filter((kind) => keys.every((key) => kubeadmFacts(kind, version).about(key).some(Boolean)));
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** Whether what an edit asks for holds on a node all the same, through another patch. */
function holdsAnyway(edit: Edit, node: SimulatedNode, { first }: Scene): boolean {
  const { kind } = edit.patch;
  const document = isRegistration(kind) ? node.documents.get(node.registration) : first.documents.get(kind);
  const settings = fieldSettings(edit.content);
  if (edit.patch.operations && settings.length === 0) return false;
  return !!document && settings.every(({ path, asked }) => holds(withArgMaps(document), path, asked));
}

/**
 * A file that serves several releases has one patch for each kubeadm API. This finds the one that stands in for an
 * unmatched patch here.
 */
export function twinOf({ patch, content, isMatched }: Edit, node: SimulatedNode): Edit | undefined {
  if (isMatched || !/^kubeadm\.k8s\.io\/v1(alpha|beta)\d$/.test(patch.apiVersion)) return undefined;
  const isAlike = (other: Edit): boolean =>
    fieldSettings(content).some(({ path }) => other.content.at(...path) !== undefined);
  const siblings = [...node.clusterEdits, ...node.ownEdits].filter(
    (other) => other.isMatched && other.patch.kind === patch.kind && other.patch.apiVersion !== "",
  );
  // An operation of a JSON patch for another API cannot be followed, so there is no telling what it sets.
  return siblings.find((other) => (patch.operations ? other.patch.operations : isAlike(other)));
}

function argsFix({ header }: Edit["patch"], right: string): string {
  const isList = (path: string[]): boolean => Array.isArray(header.at(...path)?.value);
  const paths = argsPaths(header).filter((path) => isList(path) !== takesArgLists(right));
  const form = takesArgLists(right) ? "a list of name and value" : "NAME: VALUE entries";
  return paths.length > 0 ? ` Also write ${listOf(paths.map((path) => path.join(".")))} as ${form}.` : "";
}

function whyUnmatched(edit: Edit, { first, version }: Scene): Pick<Diagnostic, "message" | "fix" | "line"> {
  const { kind, apiVersion, header, operations } = edit.patch;
  const ignored = "so the patch matches nothing and is silently ignored";
  const right = first.documents.get(kind)?.apiVersion as string | undefined;
  if (right) {
    const [group, release] = right.split("/");
    const written = operations ? `group: ${group} and version: ${release} (${right})` : `apiVersion: ${right}`;
    return {
      line: (header.at("apiVersion") ?? header.at("version") ?? header).line,
      message: `kind writes its ${kind} for ${version.series} as ${right}, not ${show(apiVersion)}, ${ignored}`,
      fix: `Write ${written}, or leave ${operations ? "both" : "it"} out.${argsFix(edit.patch, right)}`,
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

function whyUnread({ patch: { kind } }: Edit, node: SimulatedNode): Pick<Diagnostic, "message" | "fix"> {
  const message = `${node.name} runs kubeadm ${node.isFirst ? "init" : "join"}, which silently ignores its ${kind}`;
  if (isRegistration(kind)) return { message, fix: `Write kind: ${node.registration}.` };
  return { message, fix: "Move the patch to the top-level kubeadmConfigPatches." };
}

/** The fields of the kubeadm API that kind writes, with flags as the mapping that the checks read. */
function kubeadmFacts(kind: string, version: KubernetesVersion): Facts {
  const facts = factsOf(kind, version, kubeadmApiVersion(version));
  const about = (name: string): (string | undefined)[] => {
    const [last = "", parent = ""] = name.split(".").reverse();
    if (isArgsField(parent)) return ["string"];
    return facts.about(name).map((type) => type && (isArgsField(last) ? "map" : type));
  };
  return { ...facts, about };
}

/** Flags that kind leaves out when it merges a patch into v1beta4. */
function checkDroppedArgs({ patch, content, isMatched }: Edit, version: KubernetesVersion): Diagnostic[] {
  if (!isMatched || patch.operations || !takesArgLists(kubeadmApiVersion(version))) return [];
  return argsPaths(patch.header).flatMap((path): Diagnostic[] => {
    const [written, at] = [patch.header.at(...path)!, content.at(...path)!];
    const field = path.join(".");
    if (written.isMap && patch.apiVersion) {
      const message = `in a v1beta4 patch ${field} is a list, so kind silently drops this mapping`;
      const fix = "Write a list of name and value, or leave the apiVersion out.";
      return [{ severity: "error", at, isObstacle: true, message, fix }];
    }
    const message = `kind silently drops an entry of ${field} that has no name`;
    return written.items
      .filter((item) => typeof item.at("name")?.value !== "string")
      .map((item) => ({ severity: "error", at: item.start(), message, fix: "Write it as {name: FLAG, value: TEXT}." }));
  });
}

/** A file with a cluster-wide patch for each way to register is right, even while it lists no node that joins. */
export function isForLaterNodes({ patch }: Edit, { first }: Scene): boolean {
  const isShared = first.clusterEdits.some((other) => other.patch === patch);
  const hasInit = first.clusterEdits.some((other) => other.isMatched && other.patch.kind === "InitConfiguration");
  return patch.kind === "JoinConfiguration" && isShared && hasInit;
}

function checkContent(edit: Edit, isRead: boolean, version: KubernetesVersion): Diagnostic[] {
  const { kind, apiVersion } = edit.patch;
  // kind strips the metadata that its older releases needed.
  const content = edit.content.without("metadata");
  // The facts are those of the apiVersion that kind writes, and say nothing of a patch for another.
  if (!KINDS.includes(kind) || (!edit.isMatched && apiVersion && kind !== KUBELET)) return [];
  const diagnostics =
    kind === KUBELET
      ? checkKubeletShape(content, version)
      : checkShape(content, { facts: kubeadmFacts(kind, version), unknownField: "error" });
  return isRead && edit.isMatched ? diagnostics : unread(diagnostics);
}

/** `scope` holds the nodes that the patch is written for: one, or all. */
function checkEdit(edit: Edit, scope: SimulatedNode[], scene: Scene, isApplied: boolean): Diagnostic[] {
  const { content: at, patch } = edit;
  const isRead = scope.some((node) => reads(node, patch.kind)) || (isApplied && patch.kind === KUBELET);
  const twin = twinOf(edit, scope[0]!);
  if (twin) {
    const message = `on ${scene.version.series} kind passes over this patch, and takes the one for ${twin.patch.apiVersion}`;
    return [{ severity: "note", at: patch.header.start(), message }];
  }
  const diagnostics = [...checkContent(edit, isRead, scene.version), ...checkDroppedArgs(edit, scene.version)];
  const isHarmless = scope.some((node) => holdsAnyway(edit, node, scene));
  if (!edit.isMatched) {
    diagnostics.push({
      severity: isHarmless ? "warning" : "error",
      at,
      isObstacle: true,
      ...whyUnmatched(edit, scene),
    });
  } else if (!isRead && !isHarmless && patch.kind !== KUBELET && !isForLaterNodes(edit, scene)) {
    const line = patch.header.at("kind")?.line;
    diagnostics.push({ severity: "error", at, line, isObstacle: true, ...whyUnread(edit, scope[0]!) });
  }
  return diagnostics;
}

/** A cluster-wide InitConfiguration looks as if it were for every node. */
function checkSharedInitFlags({ patch, content, isMatched }: Edit, { nodes }: Scene): Diagnostic[] {
  const flags = isMatched && patch.kind === "InitConfiguration" ? (content.at(...FLAGS_PATH)?.entries ?? []) : [];
  return flags.flatMap<Diagnostic>(([flag, at]) => {
    const lacking = nodes.filter((node) => !node.isFirst && !flagsOf(node).has(flag)).map(({ name }) => name);
    const message = `--${show(flag)} is in an InitConfiguration, so it does not reach ${listOf(lacking)}`;
    const fix = "For all nodes, add a JoinConfiguration patch. For one, move the patch under that node.";
    return lacking.length > 0 ? [{ severity: "warning", at, message, fix }] : [];
  });
}

/** Finds patches that are malformed, match nothing, or are on a node that never reads them. */
export function checkPatches(scene: Scene, isApplied: boolean): Diagnostic[] {
  const { nodes } = scene;
  return nodes.flatMap((node) => [
    ...node.clusterEdits.flatMap((edit) => checkEdit(edit, nodes, scene, isApplied)),
    ...(node.isFirst ? node.clusterEdits.flatMap((edit) => checkSharedInitFlags(edit, scene)) : []),
    ...node.ownEdits.flatMap((edit) => checkEdit(edit, [node], scene, isApplied)),
  ]);
}
