import { groupBy } from "../../base/objects.js";
import type { Finding, FindingKind } from "../../model/qualification.js";
import type { CaseResult } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { oneLine } from "../../report/view/text.js";
import { isIntermittent, isKnownOn } from "./catalogued.js";
import { type Failure, likeness } from "./likeness.js";
import { describeRates, failsMoreOften, ROUNDS, tallyOf } from "./races.js";

export interface Judging {
  /** Whether a spec that became unstable is a regression. */
  strict: boolean;
  /** The catalogue of known bugs relabels no failure of a binary given with --kubelet. */
  isOwnKubelet: boolean;
  baselineVersion: string;
  /** The ids of the specs that the suites no longer have. */
  retired: Set<string>;
}

type Judgement = [FindingKind, detail: string];

type State = "passes" | "unstable" | "fails" | "skipped" | "unknown" | "absent";

function isFailure({ outcome }: Failure): boolean {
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

/** Whether a spec both passed and failed among these results. */
export function isUnstable(results: CaseResult[], spec: string | undefined): boolean {
  return stateOf(results.filter((result) => withoutRound(result).id === spec)) === "unstable";
}

function why(results: Failure[]): string {
  const { problem, knownBug } = results.findLast(isFailure) ?? results.at(-1) ?? {};
  return oneLine(problem?.message ?? "no reason was given", 300) + (knownBug ? ` (known bug ${knownBug.link})` : "");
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

/** A failure that comes and goes is harmless only if the baseline has it too, and about as often. */
function judgeRace(before: CaseResult[], after: CaseResult[], { strict, baselineVersion }: Judging): Judgement {
  const [was, is] = [tallyOf(before), tallyOf(after)];
  const rates = describeRates(was, is);
  const novel = is.failures.filter(
    (failure) =>
      !(isIntermittent(failure) && isKnownOn(baselineVersion, failure)) &&
      was.failures.every((earlier) => likeness(earlier, failure) !== "same"),
  );
  const isNewlyUnstable = was.rounds > 0 && was.failures.length === 0;
  if (failsMoreOften(was, is) || (strict && isNewlyUnstable)) return ["regression", `${rates}: ${why(is.failures)}`];
  if (novel.length === 0 && is.failures.length < is.rounds) return ["unstable", rates];
  const remedy = `run it on both sides with --repeat ${Math.max(ROUNDS, 2 * is.rounds)}, and merge that with \`report\``;
  return ["doubt", `${rates}, which does not tell a new race from an old one (${remedy}): ${why(is.failures)}`];
}

/** Whether the candidate's failures may all be a race that the baseline's own rounds have shown. */
function mayBeOldRace(before: CaseResult[], after: CaseResult[]): boolean {
  const { failures } = tallyOf(before);
  return tallyOf(after).failures.every((failure) => failures.some((earlier) => likeness(earlier, failure) === "same"));
}

function judgeOneSided(before: CaseResult[], after: CaseResult[], { retired }: Judging): Judgement | undefined {
  if ([...before, ...after].every(({ skippedFor }) => skippedFor === "version")) return undefined;
  if (before[0]) {
    return retired.has(withoutRound(before[0]).id)
      ? ["remark", "is retired: the suites no longer have it"]
      : ["doubt", "ran on the baseline only: the sides selected different specs"];
  }
  const { failures, rounds } = tallyOf(after);
  if (failures.length === 0) return rounds > 0 ? ["addition", "ran on the candidate only, and passes"] : undefined;
  const kind = failures.every(({ outcome }) => outcome === "known-bug") ? "failing" : "doubt";
  return [kind, `ran on the candidate only, and fails: ${why(failures)}`];
}

function judge(before: CaseResult[], after: CaseResult[], judging: Judging): Judgement | undefined {
  const [was, is] = [stateOf(before), stateOf(after)];
  const passed = was === "passes" || was === "unstable";
  if (was === "absent" || is === "absent") return judgeOneSided(before, after, judging);
  // A spec is excused by an intermittent bug only after it has passed on a rerun.
  const isOldRace = (result: CaseResult): boolean =>
    isIntermittent(result) && isKnownOn(judging.baselineVersion, result);
  if (is === "fails" && passed && !judging.strict && after.filter(isFailure).every(isOldRace))
    return ["unstable", `met a race that the baseline's release has too: ${why(after)}`];
  if (is === "unstable" || (is === "fails" && was === "unstable" && mayBeOldRace(before, after)))
    return judgeRace(before, after, judging);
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
      (result) => withoutRound(result).id,
    );
  const [before, after] = [specs(baseline), specs(candidate)];
  const findings = [...new Map([...before, ...after])].flatMap(([id, [result]]): Finding[] => {
    const judged = judge(before.get(id) ?? [], after.get(id) ?? [], judging);
    return judged
      ? [{ kind: judged[0], name: `spec ${withoutRound(result!).title}`, detail: judged[1], spec: id }]
      : [];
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
