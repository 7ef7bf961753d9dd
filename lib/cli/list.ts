import { InputError } from "../base/errors.js";
import { groupBy } from "../base/objects.js";
import { someOf } from "../base/text.js";
import type { Verdict } from "../model/verdict.js";
import { KubernetesVersion } from "../model/version.js";
import { whyNotRun } from "../providers/existing/target.js";
import { print } from "../report/console/terminal.js";
import { forecastOf } from "../runner/plan/fleet.js";
import { planRun } from "../runner/plan/plan-run.js";
import type { RunOptions } from "../runner/options.js";
import { assertApplicable, makePlan, type Plan, type PlannedSpec } from "../runner/plan/plan.js";
import { hardwareOf, innermost } from "../sdk/declare/requirements.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";

const MOST_NAMES = 200;

function versionInTag(image: string): KubernetesVersion {
  const version = KubernetesVersion.parse(/:v?(\d+\.\d+\.\d+)/.exec(image)?.[1] ?? "");
  if (version) return version;
  throw new InputError(
    `the tag of ${image} shows no version, and list asks no engine`,
    "Give --kubernetes in place of --image.",
  );
}

function asJson(
  { case: { id, suite, title, target }, declared, requirements }: PlannedSpec,
  { existing }: RunOptions,
): object {
  const { settings, ...rest } = { ...requirements, inapplicable: undefined };
  const versions = declared.requirements.flatMap((layer) => layer.versions ?? []).join(" ") || "*";
  const sides = innermost(declared.requirements, "sides");
  return {
    id,
    suite,
    title,
    kubernetes: target,
    skip: whyNotRun(requirements, existing),
    requirements: { versions, ...settings, ...rest, sides },
  };
}

function asLine({ case: { id, title }, requirements }: PlannedSpec, idWidth: number, { existing }: RunOptions): string {
  const { needs, alone, access, labels } = requirements;
  const skip = whyNotRun(requirements, existing);
  const remarks = [
    skip && `skipped: ${skip}`,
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
  if (!plan.isOnlyForBothSides) assertApplicable(plan);
  for (const text of [...(plan.warnings ?? []), ...(options.fileWarnings ?? [])])
    print(`warning: ${text}`, process.stderr);
  return plan;
}

function linesOf(specs: PlannedSpec[], options: RunOptions): string {
  const idWidth = specs.reduce((width, spec) => Math.max(width, spec.case.id.length), 0);
  return specs.map((spec) => asLine(spec, idWidth, options)).join("\n");
}

/** The nodes of a fleet that have the same specs share one list. */
function printLists({ specs: all }: Plan, options: RunOptions): void {
  const lists = new Map<string, { targets: string[]; count: number }>();
  for (const [target, specs] of groupBy(all, (spec) => spec.case.target)) {
    const lines = linesOf(specs, options);
    if (!options.existing) print(`Kubernetes ${target}: ${specs.length} selected\n${lines}`);
    else if (!lists.get(lines)?.targets.push(target)) lists.set(lines, { targets: [target], count: specs.length });
  }
  for (const [lines, { targets, count }] of lists)
    print(`${targets.length > 1 ? "Nodes" : "Node"} ${someOf(targets, MOST_NAMES)}: ${count} selected\n${lines}`);
}

export async function list(raw: RawRunOptions & { json?: boolean }, signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions(raw);
  const plan = await planWithoutEngine(options, signal);
  // They are in no shard, and on no existing cluster.
  const isShown = plan.isOnlyForBothSides || (!options.shard && !options.existing);
  const forBothSides = makePlan(isShown ? (plan.forBothSides ?? []) : [], plan.targets.slice(0, 1), options).specs;
  if (raw.json) {
    const specs = [...plan.specs, ...forBothSides].map((spec) => asJson(spec, options));
    // The same JSON, without the sign at which a GitHub job takes a title for a command.
    print(JSON.stringify(specs, null, 2).replaceAll("##[", "##\\u005b"));
  } else {
    printLists(plan, options);
    if (forBothSides.length > 0)
      print(`Only in qualify, with two sides: ${forBothSides.length} selected\n${linesOf(forBothSides, options)}`);
  }
  if (options.existing) print(forecastOf(plan, options), raw.json ? process.stderr : process.stdout);
  return "ok";
}
