import { groupBy } from "../base/objects.js";
import { type CaseResult, type Notice, type Outcome, type Results, type Run } from "../model/results.js";
import { countsAsFailure, overallVerdict, type Verdict } from "../model/verdict.js";
import { describeQualification } from "./findings.js";
import { UNFINISHED } from "./recorder.js";
import { plural } from "./text.js";

/** A result in its place in a report. */
export interface Entry {
  /** Unique within the report. */
  index: number;
  run: Run;
  result: CaseResult;
  /** The kubelet that it is about: the target, and whatever else tells it from the report's other ones. */
  column: string;
}

/** What every format says, worked out once. */
export interface View {
  results: Results;
  verdict: Verdict;
  /** One or two words. */
  headline: string;
  /** A sentence that backs the headline. */
  reason: string;
  entries: Entry[];
  columns: string[];
  /** Specs and settings, and those steps that went wrong. */
  counts: [Outcome, number][];
  /** Failures, then errors. Cases that never finished are only counted, in the notices. */
  failures: Entry[];
  /** Known bugs and flaky specs that do not fail the run. */
  tolerated: Entry[];
  skips: { column: string; reason: string; count: number }[];
  notices: Notice[];
}

/** Worst first. */
export const OUTCOMES: Outcome[] = ["failed", "error", "flaky", "known-bug", "passed", "skipped"];

export function outcomeName(outcome: Outcome): string {
  return outcome.replace("-", " ");
}

export function countsLine({ counts }: View): string {
  const parts = counts.map(([outcome, count]) =>
    outcome === "error" || outcome === "known-bug" ? plural(count, outcomeName(outcome)) : `${count} ${outcome}`,
  );
  return parts.join(", ") || "no specs";
}

function isUnfinished(result: CaseResult): boolean {
  return result.problem?.message === UNFINISHED;
}

export function secondsOf({ startedAt, finishedAt }: Run): number | undefined {
  return finishedAt === undefined ? undefined : (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
}

/** Errors with the very same cause, such as a failed boot, share one explanation. */
export function byCause(failures: Entry[]): Entry[][] {
  const causeOf = ({ index, column, result: { outcome, problem, artifacts = [] } }: Entry): string =>
    outcome === "error" ? JSON.stringify([column, problem?.message, artifacts]) : String(index);
  return [...groupBy(failures, causeOf).values()];
}

function entriesOf({ runs, qualification }: Results): Entry[] {
  const mixedHosts = new Set(runs.flatMap(({ host }) => host?.cgroupVersion ?? [])).size > 1;
  let index = 0;
  return runs.flatMap((run) => {
    const sides = (["baseline", "candidate"] as const).filter((side) => qualification?.[side].runs.includes(run.id));
    const remarks = [...sides, ...(mixedHosts && run.host ? [`cgroup v${run.host.cgroupVersion}`] : [])];
    const suffix = remarks.length > 0 ? ` (${remarks.join(", ")})` : "";
    return run.cases.map((result) => ({ index: index++, run, result, column: result.target + suffix }));
  });
}

function noticesOf({ runs, merge }: Results, entries: Entry[]): Notice[] {
  const unfinished = entries.filter(({ result }) => isUnfinished(result)).length;
  const warnings = [...(merge?.gaps ?? []), ...(unfinished > 0 ? [`${plural(unfinished, "case")} ${UNFINISHED}`] : [])];
  const all = [...warnings.map((text): Notice => ({ level: "warning", text })), ...runs.flatMap((run) => run.notices)];
  return [...new Map(all.map((notice) => [notice.text, notice])).values()];
}

function judge(results: Results, verdict: Verdict, failures: Entry[]): [headline: string, reason: string] {
  const { runs, merge, qualification } = results;
  if (qualification) {
    const headlines = { ok: "Qualified", wrong: "Rejected", "no-answer": "Inconclusive" };
    return [headlines[verdict], describeQualification(qualification)];
  }
  const failed = failures.filter(({ result }) => result.outcome !== "error").length;
  if (verdict === "wrong") return ["Failed", `${plural(failed, "check")} of the kubelet failed.`];
  if (verdict === "ok") {
    const empty = runs.every(({ cases }) => cases.length === 0);
    return ["Passed", empty ? "There was nothing to run." : "The kubelet did nothing unexpected."];
  }
  const signal = runs.find((run) => run.interruptedBy)?.interruptedBy;
  if (signal) return ["Interrupted", `The run was stopped by ${signal}.`];
  if (runs.some((run) => !run.finishedAt)) return ["Unfinished", "The run was killed, or is still going."];
  if (merge?.gaps.length) return ["No answer", "Shards are missing or doubled."];
  if (failures.length > 0) return ["No answer", `${plural(failures.length, "error")} left the question open.`];
  return ["No answer", "None of the specs could run."];
}

export function viewOf(results: Results): View {
  const entries = entriesOf(results);
  const having = (...outcomes: Outcome[]): Entry[] => entries.filter(({ result }) => outcomes.includes(result.outcome));
  const failures = [
    ...entries.filter(({ run, result }) => countsAsFailure(result, run.strict)),
    ...having("error").filter(({ result }) => !isUnfinished(result)),
  ];
  const isCounted = ({ result }: Entry): boolean =>
    result.kind !== "step" || (result.outcome !== "passed" && result.outcome !== "skipped");
  const reasonOf = ({ result }: Entry): string => result.problem?.message ?? "no reason was given";
  const skips = groupBy(having("skipped"), (entry) => `${entry.column}\n${reasonOf(entry)}`);
  const verdict = overallVerdict(results);
  const [headline, reason] = judge(results, verdict, failures);
  const columns = [...new Set(entries.map(({ column }) => column))];
  return {
    results,
    verdict,
    headline,
    reason,
    entries,
    columns: results.qualification ? columns : columns.sort(new Intl.Collator("en", { numeric: true }).compare),
    counts: OUTCOMES.map((outcome): [Outcome, number] => [outcome, having(outcome).filter(isCounted).length]).filter(
      ([, count]) => count > 0,
    ),
    failures,
    tolerated: having("flaky", "known-bug").filter(({ run }) => !run.strict),
    skips: [...skips.values()].map((group) => ({
      column: group[0]!.column,
      reason: reasonOf(group[0]!),
      count: group.length,
    })),
    notices: noticesOf(results, entries),
  };
}
