// Tells a new race from an old one, by how often each side fails.
import type { CaseResult } from "../../model/results.js";
import type { Failure } from "./likeness.js";

/** How many more rounds each side runs of a spec that fails at times. They show most races of one round in two. */
export const ROUNDS = 12;
/** A difference that equal kubelets show less often than this is not taken for chance. */
const SIGNIFICANCE = 0.05;

export interface Tally {
  failures: Failure[];
  rounds: number;
}

/** Each attempt that gave an answer is a round. */
export function tallyOf(results: CaseResult[]): Tally {
  const failures = results.flatMap((result): Failure[] => {
    if (result.outcome === "flaky") return result.earlierAttempts ?? [{ outcome: "failed" }];
    return result.outcome === "failed" || result.outcome === "known-bug" ? [result] : [];
  });
  const answered = failures.filter(({ outcome }) => outcome !== "error");
  const passes = results.filter(({ outcome }) => outcome === "passed" || outcome === "flaky").length;
  return { failures: answered, rounds: answered.length + passes };
}

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let each = 1; each <= k; each++) sum += Math.log((n - k + each) / each);
  return sum;
}

/** Fisher's exact test, one-sided. */
export function failsMoreOften(before: Tally, after: Tally): boolean {
  const [failures, rounds] = [before.failures.length + after.failures.length, before.rounds + after.rounds];
  const all = logChoose(rounds, failures);
  let chance = 0;
  for (let count = after.failures.length; count <= Math.min(failures, after.rounds); count++)
    chance += Math.exp(logChoose(after.rounds, count) + logChoose(before.rounds, failures - count) - all);
  return chance < SIGNIFICANCE;
}

export function describeRates(before: Tally, after: Tally): string {
  const rate = ({ failures, rounds }: Tally): string => `${failures.length} of ${rounds}`;
  return `failed in ${rate(after)} rounds on the candidate, and in ${rate(before)} on the baseline`;
}
