import { InputError } from "../base/errors.js";
import { groupBy } from "../base/objects.js";
import type { Verdict } from "../model/verdict.js";
import { KubernetesVersion } from "../model/version.js";
import { print } from "../report/console/terminal.js";
import { planRun } from "../runner/plan/plan-run.js";
import type { RunOptions } from "../runner/options.js";
import { assertApplicable, type Plan, type PlannedSpec } from "../runner/plan/plan.js";
import { hardwareOf } from "../sdk/declare/requirements.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";

function versionInTag(image: string): KubernetesVersion {
  const version = KubernetesVersion.parse(/:v?(\d+\.\d+\.\d+)/.exec(image)?.[1] ?? "");
  if (version) return version;
  throw new InputError(
    `the tag of ${image} shows no version, and list asks no engine`,
    "Give --kubernetes in place of --image.",
  );
}

function asJson({ case: { id, suite, title, target }, declared, requirements }: PlannedSpec): object {
  const { inapplicable, settings, ...rest } = requirements;
  const versions = declared.requirements.flatMap((layer) => layer.versions ?? []).join(" ") || "*";
  return { id, suite, title, kubernetes: target, skip: inapplicable, requirements: { versions, ...settings, ...rest } };
}

function asLine({ case: { id, title }, requirements }: PlannedSpec, idWidth: number): string {
  const { inapplicable, needs, alone, access, labels } = requirements;
  const remarks = [
    inapplicable && `skipped: ${inapplicable}`,
    access !== "exclusive" && `${access} access`,
    ...labels,
    ...hardwareOf(needs),
    needs.registry && "registry",
    alone && "runs alone",
  ].filter(Boolean);
  return `  ${id.padEnd(idWidth)}  ${title}${remarks.length > 0 ? `  [${remarks.join(", ")}]` : ""}`;
}

export async function planWithoutEngine(options: RunOptions, signal: AbortSignal): Promise<Plan> {
  const plan = await planRun(options, signal, versionInTag);
  assertApplicable(plan);
  for (const text of [...(plan.warnings ?? []), ...(options.fileWarnings ?? [])])
    print(`warning: ${text}`, process.stderr);
  return plan;
}

export async function list(raw: RawRunOptions & { json?: boolean }, signal: AbortSignal): Promise<Verdict> {
  const plan = await planWithoutEngine(await parseRunOptions(raw), signal);
  if (raw.json) {
    // The same JSON, without the sign at which a GitHub job takes a title for a command.
    print(JSON.stringify(plan.specs.map(asJson), null, 2).replaceAll("##[", "##\\u005b"));
    return "ok";
  }
  for (const [target, specs] of groupBy(plan.specs, (spec) => spec.case.target)) {
    const idWidth = specs.reduce((width, spec) => Math.max(width, spec.case.id.length), 0);
    print(
      [
        `${raw.kubeconfig ? "Node" : "Kubernetes"} ${target}: ${specs.length} selected`,
        ...specs.map((spec) => asLine(spec, idWidth)),
      ].join("\n"),
    );
  }
  return "ok";
}
