import type { CaseResult, Problem } from "../../model/results.js";
import { oneLine, printable } from "./text.js";

/** Why a case did not pass. For a flaky one, that is its last failed attempt. */
export function problemOf(result: CaseResult): Problem | undefined {
  return result.problem ?? result.earlierAttempts?.at(-1)?.problem;
}

/** What pods and the kubelet said, as plain text. A bar marks each line as theirs, so that none can pose as ours. */
export function quoteClues({ clues = [] }: CaseResult, most = Infinity, limit?: number): string[] {
  const quoted = clues
    .slice(0, most)
    .map(({ source, text }) => `${oneLine(source, 200)}:\n${printable(text, limit).trimEnd().replace(/^/gm, "  | ")}`);
  return clues.length > most ? [...quoted, `and ${clues.length - most} more in index.html`] : quoted;
}

/** A problem as plain text: its message, then what was expected and what was seen. */
export function describeProblem({ message, expected, actual }: Problem, limit?: number): string {
  const labelled = (label: string, text: string | undefined): string[] =>
    text === undefined ? [] : [label + printable(text, limit).replaceAll("\n", `\n${" ".repeat(label.length)}`)];
  return [printable(message, limit), ...labelled("expected: ", expected), ...labelled("seen:     ", actual)].join("\n");
}
