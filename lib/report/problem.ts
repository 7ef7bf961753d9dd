import type { CaseResult, Problem } from "../model/results.js";
import { printable } from "./text.js";

/** Why a case did not pass. For a flaky one, that is its last failed attempt. */
export function problemOf(result: CaseResult): Problem | undefined {
  return result.problem ?? result.earlierAttempts?.at(-1)?.problem;
}

/** A problem as plain text: its message, then what was expected and what was seen. */
export function describeProblem({ message, expected, actual }: Problem, limit?: number): string {
  const labelled = (label: string, text: string | undefined): string[] =>
    text === undefined ? [] : [label + printable(text, limit).replaceAll("\n", `\n${" ".repeat(label.length)}`)];
  return [printable(message, limit), ...labelled("expected: ", expected), ...labelled("seen:     ", actual)].join("\n");
}
