import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { effectOf, type Qualification } from "../../model/qualification.js";
import type { Results, Run } from "../../model/results.js";
import { print } from "../../report/console/terminal.js";
import { copyEvidence, moveEvidence } from "../../report/store/evidence.js";
import { beginReports, prepareFolder, refuseAsOutput, refuseForeignReports } from "../../report/store/folder.js";
import { openReporter } from "../../report/record/reporter.js";
import { holdsOwnReport } from "../../report/store/earlier.js";
import { resultsOf } from "../../report/store/stored.js";
import { viewOf } from "../../report/view/view.js";
import { planRun } from "../../runner/plan/plan-run.js";
import { executePlan } from "../run/execute.js";
import type { RunOptions } from "../../runner/options.js";
import { assertApplicable, type Plan } from "../../runner/plan/plan.js";
import { compareSides, type Rules } from "./compare.js";
import { labelOf, type Selector, type Side, storedSide, storedTitles } from "./side.js";

/** A stored report folder, or the options of a run that is still to be made. */
export type SideRequest = string | RunOptions;

export interface QualifyRequest {
  baseline: SideRequest;
  candidate: SideRequest;
  select: Selector;
  rules: Rules;
  folder: string;
}

type Prepared = { from: string; side: Side } | { options: RunOptions; plan: Plan; side: Side };

async function prepare(request: SideRequest, { select }: QualifyRequest, signal: AbortSignal): Promise<Prepared> {
  if (typeof request === "string") {
    const titles = await select(await storedTitles(request));
    return { from: request, side: await storedSide(request, (title) => titles.has(title)) };
  }
  const label = request.image ?? request.versions.join();
  return { options: request, plan: await planRun(request, signal), side: { label, runs: [], gaps: [] } };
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
  const runs = [await runInto(folder, name, prepared.plan, prepared.options, signal)];
  return { ...side, runs, label: prepared.options.image ?? labelOf(runs) };
}

/** Runs the specs that look like regressions once more, on a new cluster. */
async function rerunSuspects(
  { findings }: Qualification,
  { plan, options }: { plan: Plan; options: RunOptions },
  folder: string,
  signal: AbortSignal,
): Promise<Run[]> {
  const suspects = new Set(findings.filter((finding) => effectOf(finding) === "rejects").map(({ spec }) => spec));
  const specs = plan.specs.filter((spec) => suspects.has(spec.case.id));
  if (specs.length === 0 || signal.aborted) return [];
  return [await runInto(folder, "rerun", { ...plan, specs }, { ...options, surface: false }, signal)];
}

function resultsFor(baseline: Side, candidate: Side, rules: Rules): Results {
  const runs = new Map([...baseline.runs, ...candidate.runs].map((run) => [run.id, run]));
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
  const { folder, rules } = request;
  const [before, after] = await Promise.all([
    prepare(request.baseline, request, signal),
    prepare(request.candidate, request, signal),
  ]);
  if ("plan" in before && "plan" in after && before.plan.inapplicable) assertApplicable(after.plan);
  const parts = [...("plan" in before ? ["baseline"] : []), ...("plan" in after ? ["candidate", "rerun"] : [])];
  const inputs = [before, after].flatMap((prepared) => ("from" in prepared ? prepared.from : []));
  await claimFolder(folder, parts, inputs);
  // Should this process be killed, the folder must say "inconclusive", and not give an earlier verdict.
  const undecided = resultsFor({ ...before.side, runs: [] }, { ...after.side, runs: [] }, rules);
  const moved = await beginReports(folder, viewOf(undecided), inputs);
  if (moved) print(moved);

  const baseline = await complete(before, "baseline", folder, signal);
  const candidate = await complete(after, "candidate", folder, signal);
  const reruns =
    "plan" in after ? await rerunSuspects(compareSides(baseline, candidate, rules), after, folder, signal) : [];
  return resultsFor(baseline, { ...candidate, runs: [...candidate.runs, ...reruns] }, rules);
}
