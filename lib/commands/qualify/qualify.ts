import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { effectOf, type Qualification } from "../../model/qualification.js";
import type { Results, Run } from "../../model/results.js";
import { inRound, withoutRound } from "../../model/rounds.js";
import { KubernetesVersion } from "../../model/version.js";
import { kubeletName, kubeletVersion } from "../../report/view/kubelet-name.js";
import { print } from "../../report/console/terminal.js";
import { copyEvidence, moveEvidence } from "../../report/store/evidence.js";
import { beginReports, prepareFolder, refuseAsOutput, refuseForeignReports } from "../../report/store/folder.js";
import { openReporter } from "../../report/record/reporter.js";
import { holdsOwnReport, QUALIFICATION_PARTS } from "../../report/store/earlier.js";
import { resultsOf } from "../../report/store/stored.js";
import { viewOf } from "../../report/view/view.js";
import { planRun } from "../../runner/plan/plan-run.js";
import { executePlan } from "../run/execute.js";
import type { RunOptions } from "../../runner/options.js";
import { assertApplicable, type Plan } from "../../runner/plan/plan.js";
import { planBothSides, type RunSide } from "./both-sides.js";
import { compareSides, type Rules } from "./compare.js";
import { isUnstable } from "./outcomes.js";
import { ROUNDS } from "./races.js";
import { type BuiltInTitles, retiredSpecs } from "./retired.js";
import { type Selector, type Side, storedSide } from "./side.js";
import type { BothSides } from "./upgrade.js";

/** A stored report folder, or the options of a run that is still to be made. */
export type SideRequest = string | (RunOptions & { hasOwnConfig?: boolean });

export interface QualifyRequest {
  baseline: SideRequest;
  candidate: SideRequest;
  select: Selector;
  builtInTitles: BuiltInTitles;
  rules: Rules;
  folder: string;
  /** The options that a command to rerun one spec with both sides must repeat. */
  rerunArgs: string[];
}

type Prepared = { from: string; side: Side } | { options: Exclude<SideRequest, string>; plan: Plan; side: Side };

async function prepare(request: SideRequest, { select }: QualifyRequest, signal: AbortSignal): Promise<Prepared> {
  if (typeof request === "string") return { from: request, side: await storedSide(request, select) };
  const plan = await planRun(request, signal);
  const label = request.image ?? (request.versions.join() || plan.targets.map(({ id }) => id).join());
  return { options: request, plan, side: { label, runs: [], gaps: [] } };
}

/** Each run keeps a whole report in a folder of its own, which can be a side of a later qualification. */
async function runInto(
  folder: string,
  name: string,
  plan: Plan,
  options: RunOptions,
  signal: AbortSignal,
): Promise<Run> {
  const reporter = await openReporter({ folder: join(folder, name), partial: true });
  return moveEvidence(await executePlan(plan, options, reporter, signal), (path) => `${name}/${path}`);
}

async function complete(prepared: Prepared, name: string, folder: string, signal: AbortSignal): Promise<Side> {
  const { side } = prepared;
  if ("from" in prepared) {
    return { ...side, runs: await Promise.all(side.runs.map((run) => copyEvidence(run, prepared.from, folder))) };
  }
  if (signal.aborted) return side;
  const { plan, options } = prepared;
  const run = await runInto(folder, name, plan, options, signal);
  const [target] = run.targets;
  const label = target ? kubeletName(target, ...(options.hasOwnConfig ? ["own config"] : [])) : side.label;
  return { ...side, runs: [run], label: options.image ? label.replace(/^\S+/, options.image) : label };
}

/** Nothing, unless its kubelet has served. */
function asRunSide(prepared: Prepared, { label, runs: [run] }: Side): RunSide | undefined {
  const [target] = run?.targets ?? [];
  if (!("plan" in prepared) || !target?.software || !target.imageVersion) return undefined;
  if (run?.cases.some(({ kind, outcome }) => kind === "step" && outcome === "failed")) return undefined;
  // A plain build says v0.0.0, and the plan knows what it stands for.
  const ran = KubernetesVersion.parse(kubeletVersion(target));
  const version = ran?.major ? ran : KubernetesVersion.of(target.version);
  return { ...prepared, label, version, imageVersion: KubernetesVersion.of(target.imageVersion) };
}

/** Runs the specs that need both sides, and on a new cluster those again that stand in the way. */
async function runBothSides(
  [before, baseline]: [Prepared, Side],
  [after, candidate]: [Prepared, Side],
  { folder, rules, rerunArgs }: QualifyRequest,
  signal: AbortSignal,
): Promise<BothSides> {
  if (!("plan" in before && "plan" in after)) {
    const which = "plan" in before ? "the candidate is" : "plan" in after ? "the baseline is" : "both sides are";
    return { untested: `${which} stored` };
  }
  if (!after.plan.forBothSides?.length) return { untested: "no spec of it was selected" };
  if (signal.aborted) return { runs: [] };
  const [was, is] = [asRunSide(before, baseline), asRunSide(after, candidate)];
  if (!was || !is) return { untested: `the ${was ? "candidate" : "baseline"} did not come up by itself` };
  const planned = planBothSides({ baseline: was, candidate: is }, rerunArgs);
  if (typeof planned === "string") return { untested: planned };
  const { plan, options } = planned;
  const first = await runInto(folder, "upgrade", plan, options, signal);

  const suspects = rejecting(compareSides(baseline, candidate, { ...rules, both: { runs: [first] } }));
  const metBy = first.cases.flatMap(({ id, metBy = [] }) => (suspects.has(id) ? [id, ...metBy] : []));
  const specs = plan.specs.filter((spec) => metBy.includes(spec.case.id));
  if (specs.length === 0 || signal.aborted) return { runs: [first] };
  return { runs: [first, await runInto(folder, "upgrade-rerun", { ...plan, specs }, options, signal)] };
}

/** Runs some specs of a side again, on a new cluster. A stored side stays as it is. */
async function withRounds(
  side: Side,
  prepared: Prepared,
  { name, ids, rounds }: { name: string; ids: Set<string | undefined>; rounds: number },
  folder: string,
  signal: AbortSignal,
): Promise<Side> {
  if (!("plan" in prepared)) return side;
  const specs = prepared.plan.specs
    .filter((spec) => ids.has(spec.case.id))
    .flatMap((spec) =>
      Array.from({ length: rounds }, (_, index) => ({ ...spec, case: inRound(spec.case, index + 1) })),
    );
  if (specs.length === 0 || signal.aborted) return side;
  const run = await runInto(folder, name, { ...prepared.plan, specs }, { ...prepared.options, surface: false }, signal);
  return { ...side, runs: [...side.runs, run] };
}

function rejecting({ findings }: Qualification): Set<string | undefined> {
  return new Set(findings.filter((finding) => effectOf(finding) === "rejects").map(({ spec }) => spec));
}

/** The specs whose failure or breach may be a race that the baseline has too, and met by chance or not at all. */
function racing({ findings }: Qualification, baseline: Side, candidate: Side): Set<string | undefined> {
  const [before, after] = [baseline, candidate].map(({ runs }) => runs.flatMap(({ cases }) => cases));
  const open = findings.filter((finding) => effectOf(finding) !== "none");
  return new Set(
    open.flatMap(({ kind, spec }) => {
      if (kind === "doubt") return isUnstable(after!, spec) || isUnstable(before!, spec) ? [spec] : [];
      return after!.find(({ id }) => id === spec)?.metBy?.slice(0, 1) ?? [];
    }),
  );
}

function resultsFor(baseline: Side, candidate: Side, rules: Rules): Results {
  const ofBoth = rules.both && "runs" in rules.both ? rules.both.runs : [];
  const runs = new Map([...baseline.runs, ...candidate.runs, ...ofBoth].map((run) => [run.id, run]));
  return resultsOf([...runs.values()], { qualification: compareSides(baseline, candidate, rules) });
}

async function claimFolder(folder: string, parts: string[], inputs: string[]): Promise<void> {
  for (const input of inputs) {
    for (const name of [".", ...parts]) await refuseAsOutput(input, join(folder, name));
  }
  for (const part of parts.map((name) => join(folder, name))) {
    await refuseForeignReports(part);
    if (holdsOwnReport(part)) {
      throw new InputError(
        `${part} holds the report of an earlier run, which this qualification would overwrite`,
        "Choose another folder with --report-dir.",
      );
    }
  }
  await prepareFolder(folder);
}

/** Makes the runs that are not stored, and compares. Both sides are checked before anything boots or is written. */
export async function runQualification(request: QualifyRequest, signal: AbortSignal): Promise<Results> {
  const { folder } = request;
  const [before, after] = await Promise.all([
    prepare(request.baseline, request, signal),
    prepare(request.candidate, request, signal),
  ]);
  if ("plan" in before && "plan" in after && before.plan.inapplicable && !after.plan.forBothSides?.length)
    assertApplicable(after.plan);
  const parts = [
    ...("plan" in before ? QUALIFICATION_PARTS.baseline : []),
    ...("plan" in after ? QUALIFICATION_PARTS.candidate : []),
    ...("plan" in before && "plan" in after ? QUALIFICATION_PARTS.both : []),
  ];
  const inputs = [before, after].flatMap((prepared) => ("from" in prepared ? prepared.from : []));
  await claimFolder(folder, parts, inputs);
  // Should this process be killed, the folder must say "inconclusive", and not give an earlier verdict.
  const undecided = resultsFor({ ...before.side, runs: [] }, { ...after.side, runs: [] }, request.rules);
  const moved = await beginReports(folder, viewOf(undecided), inputs);
  if (moved) print(moved);

  let baseline = await complete(before, "baseline", folder, signal);
  let candidate = await complete(after, "candidate", folder, signal);
  const retired = signal.aborted ? undefined : await retiredSpecs(baseline, candidate, request.builtInTitles);
  const rules = { ...request.rules, retired };
  const suspects = rejecting(compareSides(baseline, candidate, rules));
  candidate = await withRounds(candidate, after, { name: "rerun", ids: suspects, rounds: 1 }, folder, signal);

  // More rounds of the candidate tell nothing beside a single stored round of the baseline.
  const stored = baseline.runs.flatMap(({ cases }) => cases.map((result) => withoutRound(result).id));
  const canTell = (id: string | undefined): boolean =>
    "plan" in before || stored.filter((one) => one === id).length > 1;
  const ids = new Set([...racing(compareSides(baseline, candidate, rules), baseline, candidate)].filter(canTell));
  baseline = await withRounds(baseline, before, { name: "baseline-rounds", ids, rounds: ROUNDS }, folder, signal);
  candidate = await withRounds(candidate, after, { name: "candidate-rounds", ids, rounds: ROUNDS }, folder, signal);
  const both = await runBothSides([before, baseline], [after, candidate], request, signal);
  return resultsFor(baseline, candidate, { ...rules, both });
}
