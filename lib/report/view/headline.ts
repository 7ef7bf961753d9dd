import { someOf } from "../../base/text.js";
import type { Results, Run } from "../../model/results.js";
import {
  countsAsFailure,
  keptOutByCluster,
  untestedNodes,
  untestedTargets,
  type Verdict,
} from "../../model/verdict.js";
import { buildGaps } from "./builds.js";
import { type Entry, specIdOf } from "./entry.js";
import type { State } from "./states.js";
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

/** What a verify was asked about and did not prove: parts of the file, and the settings that it skipped. */
function unprovenIn({ unproven = [], cases }: Run): string[] {
  const skipped = cases.filter(({ kind, outcome }) => kind === "setting" && outcome === "skipped");
  return [...unproven, ...skipped.map(({ title }) => title)];
}

function wordSuccess(runs: Run[]): Wording {
  const isProof = (run: Run): boolean =>
    !isOffline(run) && run.cases.some(({ kind, outcome }) => kind !== "step" && outcome !== "skipped");
  const unproven = [...new Set(runs.flatMap(unprovenIn))];
  const rest = `Not proven: ${someOf(unproven, 10)}.`;
  if (runs.some(isProof) && unproven.length > 0) return ["Partly proven", rest];
  if (runs.some(isProof)) return [PASSED, "The kubelet did nothing unexpected."];
  if (runs.every(isOffline)) return ["No errors found", "The file was only read, so no setting is proven."];
  if (runs.some(({ command }) => command === "run")) return ["Nothing to run", "This shard has no spec that applies."];
  const hasSettings = runs.some(({ cases }) => cases.some(({ kind }) => kind === "setting"));
  if (!hasSettings && runs.every(({ existingCluster }) => existingCluster)) {
    return ["Nothing proven", "There was no setting to check, and no second node to compare with."];
  }
  const cause = hasSettings ? "every setting in the file was skipped" : "the file has no kubelet setting to check";
  return ["Nothing proven", `No error was found, but ${cause}.${unproven.length > 0 ? ` ${rest}` : ""}`];
}

export function wordNoAnswer({ runs, merge }: Results): Wording {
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
  const nodes = untestedNodes(runs);
  if (nodes.length > 0) return ["No answer", `--nodes names ${someOf(nodes, 10)}, on which nothing ran.`];
  const untested = untestedTargets(runs).map(({ run, id }) => {
    const isDated = runs.some((other) => other.startedAt.slice(0, 10) !== run.startedAt.slice(0, 10));
    return kubeletName(targetOf(run, id)) + (isDated ? ` in the run of ${run.startedAt.slice(0, 10)}` : "");
  });
  const keptOut = runs.flatMap(keptOutByCluster).length;
  if (keptOut > 0 && untested.length === 0)
    return [
      "No answer",
      `The cluster kept ${plural(keptOut, "spec")} from running. Give --allow-skips to accept that.`,
    ];
  const where = untested.length > 0 ? ` on ${[...new Set(untested)].join(" or ")}` : "";
  return ["No answer", `None of the specs could run${where}.`];
}

/** Such as "2 specs are failing, 1 is flaky and 1 is fixed." A spec counts once, however often and wherever it ran. */
function wordFailure(states: State[]): string {
  const fails = ({ run, result }: Entry): boolean => countsAsFailure(result, run.strict);
  const distinct = (some: State[]): number => new Set(some.map(({ entry }) => specIdOf(entry))).size;
  const failed = states.filter(({ entries }) => entries.some(fails));
  if (states.every(({ entry }) => !entry.history)) {
    const kubelets = (some: State[]): number => new Set(some.map(({ entry }) => entry.kubelet)).size;
    const all = kubelets(states);
    const where = states.every(({ entry }) => entry.run.existingCluster) ? "nodes" : "kubelets";
    const checks = plural(distinct(failed), "check");
    return all > 1
      ? `${checks} failed, on ${kubelets(failed)} of ${all} ${where}.`
      : `${checks} of the kubelet failed.`;
  }
  const isSpec = ({ entry }: State): boolean => entry.result.kind === "spec";
  const flaky = states.filter(({ outcome }) => outcome === "flaky");
  const earlier = failed.filter((state) => isSpec(state) && state.outcome !== "flaky" && !fails(state.entry));
  const failing = failed.filter((state) => isSpec(state) && state.outcome !== "flaky" && fails(state.entry));
  const others = distinct(failed.filter((state) => !isSpec(state)));
  const are = (count: number): string => (count === 1 ? "is" : "are");
  const [now, flakes, past] = [distinct(failing), distinct(flaky), distinct(earlier)];
  const parts = [
    now > 0 ? `${plural(now, "spec")} ${are(now)} failing` : "No spec is failing",
    flakes > 0 && `${flakes} ${are(flakes)} flaky`,
    past > 0 && `${past} failed earlier`,
    others > 0 && `${plural(others, "other check")} failed`,
  ];
  return `${new Intl.ListFormat("en-GB").format(parts.filter((part) => part !== false))}.`;
}

export function wordVerdict(results: Results, verdict: Verdict, states: State[]): Wording {
  const { runs, qualification } = results;
  if (qualification) {
    const headlines = { ok: "Qualified", wrong: "Rejected", "no-answer": "Inconclusive" };
    return [headlines[verdict], describeQualification(qualification)];
  }
  if (verdict !== "wrong") return verdict === "ok" ? wordSuccess(runs) : wordNoAnswer(results);
  return ["Failed", wordFailure(states)];
}
