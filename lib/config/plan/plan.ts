import type { PlainObject } from "../../base/objects.js";
import type { KubernetesVersion } from "../../model/version.js";
import { isError, show, showPath, type Diagnostic } from "../diagnostic.js";
import type { Located } from "../read/located.js";
import type { Overrides } from "../overrides.js";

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
  /** What is left out of its kubeadm registration. */
  overrides?: Overrides;
}

/** All that follows from a file without a boot. */
export interface ConfigPlan {
  form: "kind" | "kubelet";
  version: KubernetesVersion;
  diagnostics: Diagnostic[];
  nodes: NodePlan[];
  /** The kind config to boot. */
  cluster: PlainObject;
  /** The KubeletConfiguration that every node will boot with, as far as the file decides it. */
  given: PlainObject;
  /** What a kind config asks of kind, kubeadm and the control plane. A boot does not prove these. */
  clusterSettings: Setting[];
  /** The patches whose effect no kubelet shows, each with its line. */
  unproven: string[];
  /** The place for a diagnostic about the file as a whole. */
  start: Located;
}

export function nameOf({ form, path }: Pick<Setting, "form" | "path">): string {
  return { field: showPath(path), flag: `--${show(path[0])}`, label: `label ${show(path[0])}` }[form];
}

export function fieldSettings(config: Located): Setting[] {
  const leaves = config.without("kind", "apiVersion", "metadata").leaves();
  return leaves.map(([path, at]) => ({ form: "field", path, asked: at.value, at }));
}

/** Finds the errors that are about a setting of a node: those at it, inside it or around it. */
export function errorFinder(diagnostics: Diagnostic[]): (node: string, setting: Setting) => Diagnostic[] {
  const [atPart, insidePart] = [new Map<Located, Diagnostic[]>(), new Map<Located, Diagnostic[]>()];
  for (const diagnostic of diagnostics.filter(isError)) {
    for (const part of diagnostic.at.lineage) {
      const index = part === diagnostic.at ? atPart : insidePart;
      if (!index.get(part)?.push(diagnostic)) index.set(part, [diagnostic]);
    }
  }
  return (node, { at }) =>
    [...at.lineage.flatMap((part) => atPart.get(part) ?? []), ...(insidePart.get(at) ?? [])].filter(
      ({ nodes }) => nodes?.includes(node) ?? true,
    );
}
