import { groupBy } from "../base/objects.js";
import { missingNodes } from "./asked.js";
import type { CaseResult, Outcome, Results, Run } from "./results.js";
import { startOf, wholeRuns } from "./whole-runs.js";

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

/** What one whole run did on one kubelet. */
interface Part {
  run: Run;
  id: string;
  kubelet: string;
  specs: CaseResult[];
  isBooted: boolean;
}

function partsOf(shards: Run[]): Part[] {
  const ofShards = shards.flatMap((run) =>
    [...groupBy(applicableSpecs(run.cases), ({ target }) => target)].map(([id, specs]) => {
      const { kubelet, runtime, image } = run.targets.find((target) => target.id === id) ?? {};
      return { run, id, specs, isBooted: !!image, kubelet: JSON.stringify([id, kubelet?.sha256, runtime?.sha256]) };
    }),
  );
  return [...groupBy(ofShards, ({ kubelet }) => kubelet).values()].map((same) => ({
    ...same[0]!,
    specs: same.flatMap(({ specs }) => specs),
  }));
}

/** A night on which nothing ran is made good by a later one of those specs, and never by an earlier one. */
function makesGood(later: Part, untested: Part): boolean {
  if (later.kubelet !== untested.kubelet || startOf(later.run) < startOf(untested.run)) return false;
  const ids = new Set(untested.specs.map(({ id }) => id));
  return later.specs.some(({ id, outcome }) => outcome !== "skipped" && ids.has(id));
}

/** The targets that have specs to run, of which none ran. */
export function untestedTargets(runs: Run[]): { run: Run; id: string }[] {
  const parts = wholeRuns(runs).flatMap(partsOf);
  const untested = parts.filter((part) => areAllSkipped(part.specs) && !parts.some((other) => makesGood(other, part)));
  // A shard may hold just a few specs of a target. If the host could boot that, the merge judges it.
  return isLoneShard(runs) && untested.length < parts.length ? untested.filter(({ isBooted }) => !isBooted) : untested;
}

/** The nodes that were named and left out. */
export function untestedNodes(runs: Run[]): string[] {
  return [...new Set(wholeRuns(runs).flatMap(missingNodes))];
}

/** The specs that the cluster kept from running, unless the user has accepted that. */
export function keptOutByCluster({ cases, allowsSkips }: Run): CaseResult[] {
  return allowsSkips ? [] : cases.filter(({ skippedFor }) => skippedFor === "cluster");
}

/** Only a shard may have nothing to do: its fellows have the rest of the selection. */
function ranNoSpec(runs: Run[]): boolean {
  const ofSpecs = runs.filter(({ command }) => command === "run");
  return ofSpecs.length > 0 && !isLoneShard(runs) && ofSpecs.every(({ cases }) => applicableSpecs(cases).length === 0);
}

function isIncomplete(run: Run): boolean {
  const { finishedAt, interruptedBy, cases } = run;
  if (!finishedAt || interruptedBy || keptOutByCluster(run).length > 0) return true;
  return cases.some(({ outcome, skippedFor }) => outcome === "error" || skippedFor === "stopped");
}

function verdictOfRuns(runs: Run[]): Verdict {
  if (runs.some(({ cases, strict }) => cases.some((result) => countsAsFailure(result, strict)))) return "wrong";
  const hasUntested = untestedTargets(runs).length > 0 || untestedNodes(runs).length > 0;
  return runs.some(isIncomplete) || hasUntested || ranNoSpec(runs) ? "no-answer" : "ok";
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
