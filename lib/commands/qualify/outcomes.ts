import { groupBy } from "../../base/objects.js";
import type { Finding, FindingKind } from "../../model/qualification.js";
import type { CaseResult } from "../../model/results.js";
import { oneLine } from "../../report/view/text.js";
import { readKnownBugs } from "../../runner/schedule/known-bugs.js";
import { likeness } from "./likeness.js";

export interface Judging {
  /** Whether a spec that became unstable is a regression. */
  strict: boolean;
  /** The catalogue of known bugs relabels no failure of a binary given with --kubelet. */
  isOwnKubelet: boolean;
}

type Judgement = [FindingKind, detail: string];

type State = "passes" | "unstable" | "fails" | "skipped" | "unknown" | "absent";

function isFailure({ outcome }: CaseResult): boolean {
  return outcome === "failed" || outcome === "known-bug";
}

/** What all results of one spec on one side add up to: there are several after a rerun, or over several nights. */
function stateOf(results: CaseResult[]): State {
  if (results.length === 0) return "absent";
  const failures = results.filter(isFailure).length;
  if (results.some(({ outcome }) => outcome === "flaky")) return "unstable";
  if (results.some(({ outcome }) => outcome === "passed")) return failures > 0 ? "unstable" : "passes";
  // One failure whose rerun gave no answer is not confirmed.
  if (failures > 1 || failures === results.length) return "fails";
  return results.every(({ outcome }) => outcome === "skipped") ? "skipped" : "unknown";
}

function why(results: CaseResult[]): string {
  const { problem, knownBug } = results.findLast(isFailure) ?? results.at(-1) ?? {};
  return oneLine(problem?.message ?? "no reason was given", 300) + (knownBug ? ` (known bug ${knownBug.link})` : "");
}

/** A spec that met an intermittent bug can pass, so it must not fail for good. */
function isIntermittent({ knownBug }: CaseResult): boolean {
  return readKnownBugs().some(({ link, intermittent }) => intermittent && link === knownBug?.link);
}

/** A failure on the baseline excuses only the same failure on the candidate. */
function judgeFailures(before: CaseResult[], after: CaseResult[], { isOwnKubelet }: Judging): Judgement {
  const known = before.filter(({ outcome }) => outcome === "known-bug");
  const novel = after.filter((result) => before.every((earlier) => likeness(earlier, result) !== "same"));
  const change = `failed with: ${why(before)}; now fails with: ${why(novel)}`;
  if (known.length > 0 && after.every((result) => before.every((earlier) => likeness(earlier, result) === "other")))
    return ["regression", `a known bug turned into another failure: it ${change}`];
  if (novel.some(({ outcome }) => outcome === "failed" || known.length > 0))
    return ["doubt", `fails on both sides, but not alike: it ${change}`];
  const isUnexcused = known.length > 0 && after.some(({ outcome }) => outcome === "failed");
  if (isUnexcused && (!isOwnKubelet || known.some(isIntermittent)))
    return ["doubt", `was a known bug, and now is a failure that the catalogue does not excuse: ${why(after)}`];
  return ["failing", `fails on both sides: ${why(after)}`];
}

function judge(before: CaseResult[], after: CaseResult[], judging: Judging): Judgement | undefined {
  const [was, is] = [stateOf(before), stateOf(after)];
  const passed = was === "passes" || was === "unstable";
  if (was === "absent" || is === "absent") {
    if ([...before, ...after].every(({ skippedFor }) => skippedFor === "version")) return undefined;
    return ["doubt", `ran on the ${is === "absent" ? "baseline" : "candidate"} only: the suites differ`];
  }
  if (is === "fails") {
    const times = after.filter(isFailure).length;
    if (passed)
      return ["regression", `passed, and now fails${times > 1 ? ` ${times} times in a row` : ""}: ${why(after)}`];
    if (before.some(isFailure)) return judgeFailures(before.filter(isFailure), after.filter(isFailure), judging);
    // A new feature that fails has no past to regress from, but nothing vouches for it either.
    if (was === "skipped" && after.some(({ outcome }) => outcome === "failed")) {
      return ["doubt", `was skipped on the baseline, and fails on the candidate: ${why(after)}`];
    }
    return ["failing", `has no result on the baseline, and fails on the candidate: ${why(after)}`];
  }
  if (is === "skipped" && passed) return ["doubt", `passed, and is now skipped: ${why(after)}`];
  if (is === "unknown" && after.some(isFailure))
    return ["doubt", `failed once, and its rerun gave no answer: ${why(after)}`];
  if (is === "unstable") {
    return judging.strict && was === "passes"
      ? ["regression", "passed, and now passes only at times"]
      : ["unstable", "passes only at times on the candidate"];
  }
  if (is !== "passes") return undefined;
  if (was === "fails") return ["fix", `now passes; it failed with: ${why(before)}`];
  if (was === "unstable") return ["unstable", "passed only at times on the baseline"];
  return was === "skipped" ? ["addition", "was skipped, and now passes"] : undefined;
}

/** Compares what the specs did on two kubelets. Errors are no outcomes to compare: see doubts.ts. */
export function compareOutcomes(baseline: CaseResult[], candidate: CaseResult[], judging: Judging): Finding[] {
  const specs = (results: CaseResult[]): Map<string, CaseResult[]> =>
    groupBy(
      results.filter(({ kind }) => kind === "spec"),
      ({ id }) => id,
    );
  const [before, after] = [specs(baseline), specs(candidate)];
  const findings = [...new Map([...before, ...after])].flatMap(([id, [result]]): Finding[] => {
    const judged = judge(before.get(id) ?? [], after.get(id) ?? [], judging);
    return judged ? [{ kind: judged[0], name: `spec ${result?.title}`, detail: judged[1], spec: id }] : [];
  });
  // A step fails, as opposed to erring, when the kubelet under test does not start.
  const failedSteps = (results: CaseResult[], kind: FindingKind, side: string): Finding[] =>
    results
      .filter((result) => result.kind === "step" && isFailure(result))
      .map((result) => ({ kind, name: `step ${result.title}`, detail: `failed on the ${side}: ${why([result])}` }));
  const onBaseline = failedSteps(baseline, "doubt", "baseline");
  return [
    ...findings,
    ...onBaseline,
    ...failedSteps(candidate, onBaseline.length > 0 ? "doubt" : "regression", "candidate"),
  ];
}
