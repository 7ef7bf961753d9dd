import type { CaseResult } from "../../model/results.js";

export type Likeness = "same" | "unclear" | "other";

/** Times, measurements and generated names differ from run to run, and they are the words that hold a digit. */
function wording({ problem }: CaseResult): string {
  const text = [problem?.message, problem?.expected, problem?.actual].join("\n");
  return text.replace(/[\w.+-]+/g, (word) => (/\d/.test(word) ? "#" : word));
}

function checksOf({ problem }: CaseResult): string[] {
  return problem?.checks?.map(({ name }) => name) ?? [];
}

/** Whether a spec's later failure shows anything that its earlier one did not. */
export function likeness(earlier: CaseResult, later: CaseResult): Likeness {
  const [was, is] = [checksOf(earlier), checksOf(later)];
  const areKnown = earlier.outcome === "known-bug" && later.outcome === "known-bug";
  if (areKnown && earlier.knownBug?.link !== later.knownBug?.link) return "other";
  if (was.length > 0 && is.some((name) => !was.includes(name))) return areKnown ? "unclear" : "other";
  if (wording(earlier) === wording(later)) return "same";
  // Results without named checks were relabelled by a part of the message alone.
  if (is.length === 0) return areKnown ? "unclear" : "other";
  // Named checks tell the whole failure. Remarks may follow a message's first line, and releases reword it.
  return areKnown || wording(earlier).split("\n")[0] === wording(later).split("\n")[0] ? "same" : "unclear";
}
