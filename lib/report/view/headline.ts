import type { Results, Run } from "../../model/results.js";
import { countsAsFailure, untestedTargets, type Verdict } from "../../model/verdict.js";
import { buildGaps } from "./builds.js";
import { describeQualification } from "./findings.js";
import { kubeletName, targetOf } from "./kubelet-name.js";
import { plural } from "./text.js";

/** A few words, and the sentence that backs them. */
type Wording = [headline: string, reason: string];

export const PASSED = "Passed";

/** A verify that asked no kubelet. The settings that passed it were only read. */
export function isOffline({ command, host, args, existingCluster }: Run): boolean {
  return command === "verify" && !existingCluster && (!host || args.includes("--offline"));
}

function wordSuccess(runs: Run[]): Wording {
  const isProof = (run: Run): boolean =>
    !isOffline(run) && run.cases.some(({ kind, outcome }) => kind !== "step" && outcome !== "skipped");
  if (runs.some(isProof)) return [PASSED, "The kubelet did nothing unexpected."];
  if (runs.every(isOffline)) return ["No errors found", "The file was only read, so no setting is proven."];
  if (runs.some(({ command }) => command === "run")) return ["Nothing to run", "This shard has no spec that applies."];
  const hasSettings = runs.some(({ cases }) => cases.some(({ kind }) => kind === "setting"));
  if (!hasSettings && runs.every(({ existingCluster }) => existingCluster)) {
    return ["Nothing proven", "There was no setting to check, and no second node to compare with."];
  }
  const cause = hasSettings ? "every setting in the file was skipped" : "the file has no kubelet setting to check";
  return ["Nothing proven", `No error was found, but ${cause}.`];
}

function wordNoAnswer({ runs, merge }: Results): Wording {
  const signal = runs.find((run) => run.interruptedBy)?.interruptedBy;
  if (signal) return ["Interrupted", `The run was stopped by ${signal}.`];
  if (runs.some((run) => !run.finishedAt)) return ["Unfinished", "The run was killed, or is still going."];
  if (merge?.gaps.length) {
    const cause = buildGaps(runs).length > 0 ? "The shards are of different builds." : "Shards are missing or doubled.";
    return ["No answer", cause];
  }
  const cases = runs.flatMap((run) => run.cases);
  const errors = cases.filter(({ outcome }) => outcome === "error").length;
  if (errors > 0) return ["No answer", `${plural(errors, "error")} left the question open.`];
  if (cases.some(({ skippedFor }) => skippedFor === "stopped")) return ["No answer", "Not every check was made."];
  const untested = untestedTargets(runs).map(({ run, id }) => kubeletName(targetOf(run, id)));
  return ["No answer", `None of the specs could run${untested.length > 0 ? ` on ${untested.join(" or ")}` : ""}.`];
}

export function wordVerdict(results: Results, verdict: Verdict): Wording {
  const { runs, qualification } = results;
  if (qualification) {
    const headlines = { ok: "Qualified", wrong: "Rejected", "no-answer": "Inconclusive" };
    return [headlines[verdict], describeQualification(qualification)];
  }
  if (verdict !== "wrong") return verdict === "ok" ? wordSuccess(runs) : wordNoAnswer(results);
  const failed = runs.flatMap(({ cases, strict }) => cases.filter((result) => countsAsFailure(result, strict)));
  return ["Failed", `${plural(failed.length, "check")} of the kubelet failed.`];
}
