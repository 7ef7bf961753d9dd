import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { CaseResult } from "../../../lib/model/results.js";
import { KubernetesVersion } from "../../../lib/model/version.js";
import { Cases } from "../../../lib/commands/verify/cases.js";
import { recogniseFile } from "../../../lib/config/read/file-forms.js";
import { distinct, lineOf } from "../../../lib/config/diagnostic.js";
import { isWorthBooting, planFile } from "../../../lib/config/plan/file.js";
import type { Plan } from "../../../lib/config/plan/plan.js";

export const KUBELET = "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\n";
export const CLUSTER = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n";

export const refusals = parse(
  readFileSync(new URL("../../fixtures/verify/refusals.yaml", import.meta.url), "utf8"),
) as { config: string; says: string; words: string }[];

export interface Checked {
  plan: Plan;
  cases: Cases;
  /** Each as "severity line: message fix". */
  diagnostics: string[];
  failed: CaseResult[];
  boots: boolean;
}

export function check(text: string, { version = "1.34.3", apply = false } = {}): Checked {
  const target = { id: version, version: KubernetesVersion.of(version), request: { image: "unused" } };
  const plan = planFile(recogniseFile({ name: "f", text }), { target, isGuessed: false, diagnostics: [] }, apply);
  const cases = new Cases(plan, "f", version);
  return {
    plan,
    cases,
    diagnostics: distinct(plan.diagnostics).map(
      (one) => `${one.severity} ${lineOf(one)}: ${one.message} ${one.fix ?? ""}`,
    ),
    failed: cases.results(new Map()).filter(({ outcome }) => outcome === "failed"),
    boots: isWorthBooting(plan),
  };
}

/** A kubeadmConfigPatches entry, for the cluster or, indented, for a node. */
export function patches(indent: string, ...texts: string[]): string {
  const items = texts.map((text) => `- |\n${text.replace(/^/gm, "  ")}\n`);
  return `kubeadmConfigPatches:\n${items.join("")}`.replace(/^(?=.)/gm, indent);
}

export function node(role: string, ...texts: string[]): string {
  return `- role: ${role}\n${texts.length > 0 ? patches("  ", ...texts) : ""}`;
}

export function flags(kind: "Init" | "Join", entries: string): string {
  return `kind: ${kind}Configuration\nnodeRegistration:\n  kubeletExtraArgs: {${entries}}`;
}

export function fields(text: string): string {
  return `kind: KubeletConfiguration\n${text}`;
}
