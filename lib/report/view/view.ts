import { groupBy } from "../../base/objects.js";
import type { CaseResult, Notice, Outcome, Results, Run } from "../../model/results.js";
import { countsAsFailure, overallVerdict, TOLERATED, type Verdict } from "../../model/verdict.js";
import { type Entry, type History, specIdOf } from "./entry.js";
import { historiesOf } from "../nights/history.js";
import { type Night, nightsOf } from "../nights/nights.js";
import { dateEntries, latestOfEach } from "../nights/latest.js";
import { buildDifferences } from "./builds.js";
import { type Column, columnFinder, columnsOf } from "./columns.js";
import { wordVerdict } from "./headline.js";
import { kubeletName, sidesOf, targetOf } from "./kubelet-name.js";
import { UNFINISHED } from "../record/recorder.js";
import { type State, statesOf } from "./states.js";
import { talliesOf, type Tally } from "./tally.js";
import { plural } from "./text.js";

/** What every format says, worked out once. */
export interface View {
  results: Results;
  verdict: Verdict;
  /** A few words. */
  headline: string;
  /** A sentence that backs the headline. */
  reason: string;
  entries: Entry[];
  columns: Column[];
  nights: Night[];
  histories: History[];
  states: State[];
  tallies: Tally[];
  /** Failures, then errors, each only from the last night that had it. Cases that never finished are in the notices. */
  failures: Entry[];
  /** Known bugs, flaky specs and warnings that do not fail the run. */
  tolerated: Entry[];
  skips: { column: string; reason: string; count: number }[];
  notices: Notice[];
}

export function skipReason({ problem }: CaseResult): string {
  return problem?.message ?? "no reason was given";
}

function isUnfinished(result: CaseResult): boolean {
  return result.problem?.message === UNFINISHED;
}

export function secondsOf({ startedAt, finishedAt }: Run): number | undefined {
  return finishedAt === undefined ? undefined : (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
}

/** Errors with the very same cause, such as a failed boot, share one explanation. */
export function byCause(failures: Entry[]): Entry[][] {
  const causeOf = ({ index, ran, when, result: { outcome, problem, artifacts = [] } }: Entry): string =>
    outcome === "error" ? JSON.stringify([ran, when, problem?.message, artifacts]) : String(index);
  return [...groupBy(failures, causeOf).values()];
}

function entriesOf(results: Results, nights: Night[]): Entry[] {
  const nightOf = new Map(nights.flatMap((night) => night.runs.map((run) => [run, night])));
  const mixedHosts = new Set(results.runs.flatMap(({ host }) => host?.cgroupVersion ?? [])).size > 1;
  let index = 0;
  return results.runs.flatMap((run) => {
    const remarks = [
      ...sidesOf(results, run),
      ...(mixedHosts && run.host ? [`cgroup v${run.host.cgroupVersion}`] : []),
    ];
    const targets = [...new Set(run.cases.map(({ target }) => target))];
    const names = new Map(targets.map((id) => [id, kubeletName(targetOf(run, id), ...remarks)]));
    const night = nightOf.get(run)!;
    return run.cases.map((result) => {
      const ran = names.get(result.target)!;
      return { index: index++, run, result, night, ran, kubelet: ran };
    });
  });
}

function skipsOf(skipped: Entry[], columns: Column[]): View["skips"] {
  const columnOf = columnFinder(columns);
  const groups = groupBy(skipped, (entry) => `${columnOf(entry).name}\n${skipReason(entry.result)}`);
  return [...groups.values()].map((group) => ({
    column: columnOf(group[0]!).name,
    reason: skipReason(group[0]!.result),
    count: new Set(group.map(specIdOf)).size,
  }));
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
  const abridged = runs.filter(({ abridgedFrom }) => abridgedFrom !== undefined).length;
  const note = `Of the oldest ${plural(abridged, "run")}, this report has the outcomes, durations and messages, and each spec's latest failure. Their own folders have every detail.`;
  const all = [
    ...(abridged > 0 ? [{ level: "info" as const, text: note }] : []),
    ...warnings.map((text): Notice => ({ level: "warning", text })),
    ...runs.flatMap((run) => run.notices),
  ];
  return [...new Map(all.map((notice) => [notice.text, notice])).values()];
}

export function viewOf(results: Results): View {
  const nights = nightsOf(results);
  const entries = entriesOf(results, nights);
  const histories = historiesOf(results, entries, nights);
  dateEntries(entries, histories, nights);
  const having = (...outcomes: Outcome[]): Entry[] => entries.filter(({ result }) => outcomes.includes(result.outcome));
  const failures = [
    ...latestOfEach(entries.filter(({ run, result }) => countsAsFailure(result, run.strict))),
    ...latestOfEach(having("error").filter(({ result }) => !isUnfinished(result))),
  ];
  const states = statesOf(entries);
  const columns = columnsOf(entries, results);
  const verdict = overallVerdict(results);
  const [headline, reason] = wordVerdict(results, verdict, states);
  return {
    results,
    verdict,
    headline,
    reason,
    entries,
    columns,
    nights,
    histories,
    states,
    tallies: talliesOf(states, results),
    failures,
    tolerated: latestOfEach(having(...TOLERATED).filter(({ run }) => !run.strict)),
    skips: skipsOf(latestOfEach(having("skipped")), columns),
    notices: noticesOf(results, entries),
  };
}
