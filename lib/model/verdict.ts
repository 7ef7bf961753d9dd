import { groupBy } from "../base/objects.js";
import type { CaseResult, Outcome, Results, Run } from "./results.js";

/** "wrong": the thing under test is at fault. "no-answer": the run cannot tell. */
export type Verdict = "ok" | "wrong" | "no-answer";

/** These fail a run only under --strict. */
export const TOLERATED: Outcome[] = ["flaky", "known-bug", "warning"];

export function countsAsFailure({ outcome }: CaseResult, strict: boolean): boolean {
  return outcome === "failed" || (strict && TOLERATED.includes(outcome));
}

/** The specs that the kubelet's version does not rule out. */
export function applicableSpecs(cases: CaseResult[]): CaseResult[] {
  return cases.filter(({ kind, skippedFor }) => kind === "spec" && skippedFor !== "version");
}

export function areAllSkipped(specs: CaseResult[]): boolean {
  return specs.length > 0 && specs.every(({ outcome }) => outcome === "skipped");
}

function isLoneShard([first, ...others]: Run[]): boolean {
  return others.length === 0 && (first?.shard?.total ?? 1) > 1;
}

/** The targets that have specs to run, of which none ran in any of these runs. */
export function untestedTargets(runs: Run[]): { run: Run; id: string }[] {
  const parts = runs.flatMap((run) =>
    [...groupBy(applicableSpecs(run.cases), ({ target }) => target)].map(([id, specs]) => {
      const { kubelet, runtime, image } = run.targets.find((target) => target.id === id) ?? {};
      return { run, id, specs, image, key: JSON.stringify([id, kubelet?.sha256, runtime?.sha256]) };
    }),
  );
  const untested = [...groupBy(parts, ({ key }) => key).values()]
    .filter((same) => areAllSkipped(same.flatMap(({ specs }) => specs)))
    .map((same) => same[0]!);
  // A shard may hold just a few specs of a target. If the host could boot that, the merge judges it.
  return isLoneShard(runs) && untested.length < parts.length ? untested.filter(({ image }) => !image) : untested;
}

/** Only a shard may have nothing to do: its fellows have the rest of the selection. */
function ranNoSpec(runs: Run[]): boolean {
  const ofSpecs = runs.filter(({ command }) => command === "run");
  return ofSpecs.length > 0 && !isLoneShard(runs) && ofSpecs.every(({ cases }) => applicableSpecs(cases).length === 0);
}

function isIncomplete({ finishedAt, interruptedBy, cases }: Run): boolean {
  if (!finishedAt || interruptedBy) return true;
  return cases.some(({ outcome, skippedFor }) => outcome === "error" || skippedFor === "stopped");
}

function verdictOfRuns(runs: Run[]): Verdict {
  if (runs.some(({ cases, strict }) => cases.some((result) => countsAsFailure(result, strict)))) return "wrong";
  return runs.some(isIncomplete) || untestedTargets(runs).length > 0 || ranNoSpec(runs) ? "no-answer" : "ok";
}

export function verdictOf(run: Run): Verdict {
  return verdictOfRuns([run]);
}

const QUALIFICATION_VERDICTS = { qualified: "ok", rejected: "wrong", inconclusive: "no-answer" } as const;

/** The verdict of a whole report: a qualification's own, or else that of its runs taken together. */
export function overallVerdict({ runs, merge, qualification }: Results): Verdict {
  if (qualification) return QUALIFICATION_VERDICTS[qualification.verdict];
  const verdict = verdictOfRuns(runs);
  return verdict === "ok" && merge?.gaps.length ? "no-answer" : verdict;
}
