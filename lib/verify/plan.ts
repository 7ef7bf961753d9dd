import type { PlainObject } from "../base/objects.js";
import type { KubernetesVersion } from "../model/version.js";
import { show, showPath, type Finding } from "./finding.js";
import type { Located } from "./located.js";

/** One thing that the file asks of one kubelet. */
export interface Setting {
  /** A KubeletConfiguration field, a command-line flag, or a label of the node. */
  form: "field" | "flag" | "label";
  /** A flag's or a label's has one part, its name. */
  path: string[];
  asked: unknown;
  at: Located;
  /** The value was meant for another node, so here it must not take effect. */
  isLeak?: boolean;
}

export interface NodePlan {
  /** kind's name for it, without the cluster's: control-plane, worker, worker2. */
  name: string;
  settings: Setting[];
  /** What to merge into its kubelet's config file after the boot. */
  change?: PlainObject;
}

/** All that follows from a file without a boot. */
export interface Plan {
  form: "kind" | "kubelet";
  version: KubernetesVersion;
  findings: Finding[];
  nodes: NodePlan[];
  /** The kind config to boot. */
  cluster: PlainObject;
  /** The KubeletConfiguration that every node will boot with, as far as the file decides it. */
  given: PlainObject;
}

export function nameOf({ form, path }: Pick<Setting, "form" | "path">): string {
  return { field: showPath(path), flag: `--${show(path[0])}`, label: `label ${show(path[0])}` }[form];
}

export function fieldSettings(config: Located): Setting[] {
  const leaves = config.without("kind", "apiVersion", "metadata").leaves();
  return leaves.map(([path, at]) => ({ form: "field", path, asked: at.value, at }));
}

/** The findings that are about a setting of a node. */
export function findingsOn(findings: Finding[], node: string, setting: Setting): Finding[] {
  return findings.filter(({ at, nodes }) => (nodes?.includes(node) ?? true) && at.overlaps(setting.at));
}
