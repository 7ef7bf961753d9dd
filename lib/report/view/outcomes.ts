import type { Outcome } from "../../model/results.js";

/** Worst first. */
export const OUTCOMES: Outcome[] = ["failed", "error", "warning", "flaky", "known-bug", "passed", "skipped"];

export function outcomeName(outcome: Outcome): string {
  return outcome.replace("-", " ");
}

/** The first of those with the worst outcome. There must be one. */
export function worstOf<T>(items: T[], outcomeOf: (item: T) => Outcome): T {
  const rank = (item: T): number => OUTCOMES.indexOf(outcomeOf(item));
  return items.reduce((worst, item) => (rank(item) < rank(worst) ? item : worst));
}
