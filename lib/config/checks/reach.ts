import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { holds, startsWith, valueAt } from "../paths.js";
import { show, type Diagnostic } from "../diagnostic.js";
import { aboutFlag, normalFlag, pairsOf, withFlags } from "../facts/flags.js";
import { GENERATED } from "../kind/defaults.js";
import { flagsOf, KUBELET, type SimulatedNode } from "../kind/nodes.js";
import { nameOf, type Setting } from "../plan/plan.js";

const ONE_CONFIG = "kubeadm gives every node the KubeletConfiguration of the first control plane";

function obstacle(node: SimulatedNode, { at }: Setting, message: string, fix?: string): Diagnostic {
  return { severity: "error", at, nodes: [node.name], isObstacle: true, message, fix };
}

function perNodeRoutes(
  path: string[],
  registration: string,
  version: KubernetesVersion,
  flags: string[],
): Pick<Diagnostic, "fix" | "fixInRun"> {
  const flag = flags.find((name) => startsWith(path, aboutFlag(name, version).field ?? ["no field"]));
  const byFlag = flag ? `set the flag ${flag} in the kubeletExtraArgs of its ${registration}, or ` : "";
  const routes = (byOption: string): string =>
    `For this node alone, ${byFlag}${byOption}. For all nodes, move it to the top-level kubeadmConfigPatches.`;
  return { fix: routes("use --apply"), fixInRun: routes("give it with --kubelet-config") };
}

export interface Reach {
  node: SimulatedNode;
  /** The KubeletConfiguration that it will be given. */
  given: PlainObject;
  version: KubernetesVersion;
  /** Every flag of this version, for advice. */
  knownFlags: string[];
}

/** A setting in the KubeletConfiguration patch of a node that joins. */
export function checkIgnored({ node, given, version, knownFlags }: Reach, setting: Setting): Diagnostic[] {
  const { path, asked } = setting;
  const inEffect = withFlags(given, flagsOf(node), version);
  if (holds(inEffect, path, asked) && (asked !== null || valueAt(given, path) === undefined)) return [];
  const instead = valueAt(inEffect, path) === undefined ? "the default" : show(valueAt(inEffect, path));
  const outcome = `${node.name} asks for ${nameOf(setting)}: ${show(asked)} and gets ${instead}`;
  const message = `${outcome}, because its own patch is silently ignored: ${ONE_CONFIG}`;
  return [{ ...obstacle(node, setting, message), ...perNodeRoutes(path, node.registration, version, knownFlags) }];
}

/** Whether a setting of the first control plane's own patch is one that this node would otherwise not have. */
export function isLeakedTo(node: SimulatedNode, { path, asked }: Setting): boolean {
  const own = node.documents.get(KUBELET)!;
  return asked === null ? valueAt(own, path) !== undefined : !holds(own, path, asked);
}

export function leakFinding({ node, version, knownFlags }: Reach, setting: Setting): Diagnostic {
  const leak = `${nameOf(setting)}: ${show(setting.asked)} is written for control-plane but leaks to ${node.name}`;
  const fixes = perNodeRoutes(setting.path, "InitConfiguration", version, knownFlags);
  return { ...obstacle(node, setting, `${leak}, because ${ONE_CONFIG}`), ...fixes };
}

/** A field or a label that one of the kubelet's flags overrides. */
export function checkMasked({ node, version }: Reach, setting: Setting, all: Setting[]): Diagnostic[] {
  const { form, path, asked } = setting;
  const flags = flagsOf(node);
  const masks = ([name, text]: [string, string]): boolean => {
    if (form === "label")
      return name === "node-labels" && text !== GENERATED && new Map(pairsOf(text)).get(path[0]!) !== asked;
    const { field } = aboutFlag(name, version);
    if (form !== "field" || !field || !startsWith(path, field)) return false;
    const own = node.documents.get(KUBELET)!;
    return holds(own, path, asked) && !holds(withFlags(own, new Map([[name, text]]), version), path, asked);
  };
  const [name, text] = [...flags].find(masks) ?? [];
  if (name === undefined) return [];
  const line = all.find((other) => other.form === "flag" && normalFlag(other.path[0]!) === name)?.at.line;
  const flag = line ? `the flag --${name}=${show(text)} on line ${line}` : `kind's own flag --${name}`;
  const fix = line ? "Remove one of the two." : `Set ${name} in kubeletExtraArgs instead.`;
  return [obstacle(node, setting, `on ${node.name}, ${flag} wins over ${nameOf(setting)}: ${show(asked)}`, fix)];
}
