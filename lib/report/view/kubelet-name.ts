import type { Results, Run, Target } from "../../model/results.js";
import { KubernetesVersion } from "../../model/version.js";

/** The version that ran. A target's id only says what was asked for, and a bare minor has no patch until it has an image. */
export function kubeletVersion({ id, version, image, kubelet, software }: Target): string {
  const isUnresolved = !image && !kubelet && version.startsWith(`${id}.`);
  return KubernetesVersion.parse(software?.kubelet ?? "")?.toString() ?? (isUnresolved ? id : version);
}

/** Such as "1.34.0 (own binary, candidate)". */
export function kubeletName(target: Target, ...remarks: string[]): string {
  if (target.sides) return `${target.sides.baseline.label} to ${target.sides.candidate.label}`;
  const all = [
    ...(target.node ? [target.node.name] : []),
    ...(target.kubelet ? ["own binary"] : []),
    ...(target.runtime ? ["own runtime"] : []),
    ...remarks,
  ];
  return kubeletVersion(target) + (all.length > 0 ? ` (${all.join(", ")})` : "");
}

/** The target that a case names. A step of the whole run may name one that the run does not list. */
export function targetOf({ targets }: Pick<Run, "targets">, id: string): Target {
  return targets.find((target) => target.id === id) ?? { id, version: id };
}

/** The sides of a qualification that a run stands for: both, if one report was given twice. */
export function sidesOf({ qualification }: Results, { id }: Run): ("baseline" | "candidate")[] {
  return (["baseline", "candidate"] as const).filter((side) => qualification?.[side].runs.includes(id));
}
