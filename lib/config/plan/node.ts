import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { checkFlag, checkLabel } from "../checks/flags.js";
import type { Scene } from "../checks/patches.js";
import { checkIgnored, checkMasked, isLeakedTo, leakFinding } from "../checks/reach.js";
import { difference, startsWith, valueAt } from "../paths.js";
import { factsOf } from "../facts/facts.js";
import { unread, type Diagnostic } from "../diagnostic.js";
import { aboutFlag, withFlags } from "../facts/flags.js";
import { flagsOf, KUBELET, type SimulatedNode } from "../kind/nodes.js";
import type { Asked } from "../kind/settings.js";
import type { NodePlan, Setting } from "./plan.js";
import { hidingRegistration } from "../kind/reachable.js";
import { checkKubelet } from "../rules/rules.js";

export interface NodeContext {
  node: SimulatedNode;
  scene: Scene;
  /** The KubeletConfiguration that every node boots with. */
  given: PlainObject;
  asked: Asked;
  /** What the first control plane is asked for. */
  ofFirst: Asked;
  isApplied: boolean;
}

const STEERS_THE_KUBELET = /\/(bin|default)\/kube(let|adm)$|kubelet\.service/;

/** Whether the node's kubelet also reads files that the kind config only names. */
export function hasUnseenConfig(node: SimulatedNode): boolean {
  const flags = flagsOf(node);
  const patches = valueAt(node.documents.get(node.registration), ["patches", "directory"]);
  const isMounted = (node.at?.at("extraMounts")?.items ?? []).some((mount) =>
    STEERS_THE_KUBELET.test(mount.textAt("containerPath")),
  );
  return isMounted || Boolean(patches) || flags.has("config") || flags.has("config-dir");
}

/** Judges a KubeletConfiguration together with the node's flags. */
export function judgeKubelet(
  node: SimulatedNode,
  config: PlainObject,
  settings: Setting[],
  version: KubernetesVersion,
): Diagnostic[] {
  const diagnostics = checkKubelet(withFlags(config, flagsOf(node), version), settings, version);
  if (!hasUnseenConfig(node)) return diagnostics;
  return diagnostics.map((diagnostic) => ({
    ...diagnostic,
    severity: diagnostic.severity === "note" ? "note" : "warning",
    message: `${diagnostic.message} (unless a file that ${node.name} mounts says otherwise)`,
  }));
}

function isOwn({ ownEdits }: SimulatedNode, { form, at }: Setting): boolean {
  return form === "field" && ownEdits.some(({ content }) => at.lineage.includes(content));
}

/** The first control plane's own settings that this node would get too, with nothing of its own in their way. */
function leaksOf({ node, scene, asked, ofFirst }: NodeContext): Setting[] {
  const flagged = [...flagsOf(node).keys()].map((name) => aboutFlag(name, scene.version).field);
  const taken = [...asked.settings.filter((one) => isOwn(node, one)).map(({ path }) => path), ...flagged];
  return [...ofFirst.sound]
    .filter((setting) => !node.isFirst && isOwn(scene.first, setting) && isLeakedTo(node, setting))
    .filter(({ path }) => !taken.some((other) => other && other.join() !== "featureGates" && startsWith(path, other)))
    .map((setting) => ({ ...setting, isLeak: true }));
}

/** Checks what one node of a kind config is asked for against what it will get. */
export function planNode(context: NodeContext, diagnostics: Diagnostic[]): NodePlan {
  const { node, scene, given, asked, ofFirst, isApplied } = context;
  const { version } = scene;
  const reach = { node, given, version, knownFlags: factsOf("flags", version).names() };
  const wanted = node.documents.get(KUBELET)!;
  const sound = [...asked.sound];
  const leaks = leaksOf(context);

  for (const setting of asked.settings) {
    const { form, path, at } = setting;
    const isSound = asked.sound.has(setting);
    if (form === "flag")
      diagnostics.push(...(isSound ? checkFlag(setting, version) : unread(checkFlag(setting, version))));
    if (form === "label") diagnostics.push(...checkLabel(path[0]!, at.textAt(), at));
    if (isSound) diagnostics.push(...checkMasked(reach, setting, sound));
    if (isSound && !isApplied && !node.isFirst && isOwn(node, setting))
      diagnostics.push(...checkIgnored(reach, setting));
  }
  // Where the cluster asks for another value, it is that setting which the leak spoils.
  const spoiled = ({ path }: Setting): Setting | undefined =>
    asked.settings.find((one) => one.form === "field" && startsWith(path, one.path));
  for (const leak of isApplied ? [] : leaks) {
    diagnostics.push({ ...leakFinding(reach, leak), at: (spoiled(leak) ?? leak).at, line: leak.at.line });
  }

  const atBoot = [
    ...[...ofFirst.sound].filter(({ form }) => form === "field"),
    ...sound.filter(({ form }) => form === "flag"),
  ];
  const ofWanted = judgeKubelet(node, wanted, sound, version).map((diagnostic) => ({
    ...diagnostic,
    nodes: [node.name],
  }));
  const ofBoot = judgeKubelet(node, given, atBoot, version).map((diagnostic) => ({
    ...diagnostic,
    nodes: [node.name],
  }));
  diagnostics.push(...ofBoot, ...(isApplied ? ofWanted : unread(ofWanted)));

  const shown = leaks.filter((leak) => !spoiled(leak));
  const change = isApplied ? difference(given, wanted) : {};
  return {
    name: node.name,
    settings: [...asked.settings, ...shown],
    change: Object.keys(change).length > 0 ? change : undefined,
    overrides: hidingRegistration(node),
  };
}
