import { groupBy } from "../../base/objects.js";
import {
  type CaseResult,
  type Notice,
  type Outcome,
  type Results,
  type Run,
  type Target,
} from "../../model/results.js";
import { countsAsFailure, overallVerdict, TOLERATED, type Verdict } from "../../model/verdict.js";
import type { Entry, History } from "./entry.js";
import { historiesOf } from "../nights/history.js";
import { type Night, nightsOf } from "../nights/nights.js";
import { dateEntries, latestOfEach } from "../nights/latest.js";
import { buildDifferences } from "./builds.js";
import { isOffline, wordVerdict } from "./headline.js";
import { kubeletName, targetOf } from "./kubelet-name.js";
import { UNFINISHED } from "../record/recorder.js";
import { plural } from "./text.js";
import { describeSoftware, testedIn } from "./traits.js";

/** What every format says, worked out once. */
export interface View {
  results: Results;
  verdict: Verdict;
  /** A few words. */
  headline: string;
  /** A sentence that backs the headline. */
  reason: string;
  entries: Entry[];
  columns: string[];
  nights: Night[];
  histories: History[];
  /** What each column's kubelet ran on, where that is known. */
  software: { column: string; text: string }[];
  /** Specs and settings, and those steps that went wrong. */
  counts: [Outcome, number][];
  /** Failures, then errors, each only from the last night that had it. Cases that never finished are in the notices. */
  failures: Entry[];
  /** Known bugs, flaky specs and warnings that do not fail the run. */
  tolerated: Entry[];
  skips: { column: string; reason: string; count: number }[];
  notices: Notice[];
}

/** Worst first. */
export const OUTCOMES: Outcome[] = ["failed", "error", "warning", "flaky", "known-bug", "passed", "skipped"];

export function outcomeName(outcome: Outcome): string {
  return outcome.replace("-", " ");
}

/** What a count of this outcome is called. A setting that no kubelet has seen did not pass anything. */
export function countName({ results: { runs } }: View, outcome: Outcome): string {
  return outcome === "passed" && runs.every(isOffline) ? "checked offline" : outcomeName(outcome);
}

export function countsLine(view: View): string {
  const parts = view.counts.map(([outcome, count]) =>
    ["error", "known-bug", "warning"].includes(outcome)
      ? plural(count, outcomeName(outcome))
      : `${count} ${countName(view, outcome)}`,
  );
  return parts.join(", ") || (view.results.runs[0]?.command === "verify" ? "no settings" : "no specs");
}

/** Why a case that did not fail the run is worth a look, unless it is a known bug. */
export function whyTolerated({ outcome, problem }: CaseResult): string {
  return outcome === "warning" ? (problem?.message ?? "") : "passed only on a retry";
}

function isUnfinished(result: CaseResult): boolean {
  return result.problem?.message === UNFINISHED;
}

export function secondsOf({ startedAt, finishedAt }: Run): number | undefined {
  return finishedAt === undefined ? undefined : (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
}

/** Errors with the very same cause, such as a failed boot, share one explanation. */
export function byCause(failures: Entry[]): Entry[][] {
  const causeOf = ({ index, column, when, result: { outcome, problem, artifacts = [] } }: Entry): string =>
    outcome === "error" ? JSON.stringify([column, when, problem?.message, artifacts]) : String(index);
  return [...groupBy(failures, causeOf).values()];
}

type ColumnOf = (run: Run, target: string) => string;

function columnNamer({ runs, qualification }: Results): ColumnOf {
  const mixedHosts = new Set(runs.flatMap(({ host }) => host?.cgroupVersion ?? [])).size > 1;
  return (run, target) => {
    const sides = (["baseline", "candidate"] as const).filter((side) => qualification?.[side].runs.includes(run.id));
    const cgroup = mixedHosts && run.host ? [`cgroup v${run.host.cgroupVersion}`] : [];
    return kubeletName(targetOf(run, target), ...sides, ...cgroup);
  };
}

function entriesOf(runs: Run[], nights: Night[], columnOf: ColumnOf): Entry[] {
  const nightOf = new Map(nights.flatMap((night) => night.runs.map((run) => [run, night])));
  let index = 0;
  return runs.flatMap((run) => {
    const night = nightOf.get(run)!;
    return run.cases.map((result) => ({ index: index++, run, result, night, column: columnOf(run, result.target) }));
  });
}

/** Such as "one of 12 nodes of its kind". By default a run tests one node of each kind. */
export function describeAlike({ node }: Target): string {
  return node && node.alike > 1 ? `one of ${node.alike} nodes of its kind` : "";
}

function softwareOf(runs: Run[], columnOf: ColumnOf): View["software"] {
  return [...groupBy(testedIn(runs), ({ run, target }) => columnOf(run, target.id))]
    .map(([column, tested]) => ({
      column,
      text: [describeSoftware(tested), describeAlike(tested.at(-1)!.target)].filter(Boolean).join("; "),
    }))
    .filter(({ text }) => text !== "");
}

function noticesOf({ runs, merge }: Results, entries: Entry[]): Notice[] {
  const unfinished = entries.filter(({ result }) => isUnfinished(result)).length;
  // Nights may well be of different builds, but a flake across them means something else.
  const builds = merge?.gaps.length === 0 ? buildDifferences(runs) : [];
  const warnings = [
    ...(merge?.gaps ?? []),
    ...builds.map((text) => `The runs are of different builds: ${text}.`),
    ...(unfinished > 0 ? [`${plural(unfinished, "case")} ${UNFINISHED}`] : []),
  ];
  const all = [...warnings.map((text): Notice => ({ level: "warning", text })), ...runs.flatMap((run) => run.notices)];
  return [...new Map(all.map((notice) => [notice.text, notice])).values()];
}

export function viewOf(results: Results): View {
  const columnOf = columnNamer(results);
  const nights = nightsOf(results);
  const entries = entriesOf(results.runs, nights, columnOf);
  const histories = historiesOf(results, entries, nights);
  dateEntries(entries, histories, nights);
  const having = (...outcomes: Outcome[]): Entry[] => entries.filter(({ result }) => outcomes.includes(result.outcome));
  const failures = [
    ...latestOfEach(entries.filter(({ run, result }) => countsAsFailure(result, run.strict))),
    ...latestOfEach(having("error").filter(({ result }) => !isUnfinished(result))),
  ];
  const isCounted = ({ result }: Entry): boolean =>
    result.kind !== "step" || (result.outcome !== "passed" && result.outcome !== "skipped");
  const reasonOf = ({ result }: Entry): string => result.problem?.message ?? "no reason was given";
  const skips = groupBy(latestOfEach(having("skipped")), (entry) => `${entry.column}\n${reasonOf(entry)}`);
  const verdict = overallVerdict(results);
  const [headline, reason] = wordVerdict(results, verdict);
  const columns = [...new Set(entries.map(({ column }) => column))];
  return {
    results,
    verdict,
    headline,
    reason,
    entries,
    columns: results.qualification ? columns : columns.sort(new Intl.Collator("en", { numeric: true }).compare),
    nights,
    histories,
    software: softwareOf(results.runs, columnOf),
    counts: OUTCOMES.map((outcome): [Outcome, number] => [outcome, having(outcome).filter(isCounted).length]).filter(
      ([, count]) => count > 0,
    ),
    failures,
    tolerated: latestOfEach(having(...TOLERATED).filter(({ run }) => !run.strict)),
    skips: [...skips.values()].map((group) => ({
      column: group[0]!.column,
      reason: reasonOf(group[0]!),
      count: group.length,
    })),
    notices: noticesOf(results, entries),
  };
}
