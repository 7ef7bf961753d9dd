import type { CaseResult } from "../model/results.js";

/** Times, measurements and generated names differ from run to run, and they are the words that hold a digit. */
function wording({ problem }: CaseResult): string {
  const text = [problem?.message, problem?.expected, problem?.actual].join("\n");
  return text.replace(/[\w.+-]+/g, (word) => (/\d/.test(word) ? "#" : word));
}

/** Whether a spec's later failure shows nothing that its earlier one did not. */
export function isSameFailure(earlier: CaseResult, later: CaseResult): boolean {
  const [was, is] = [earlier, later].map(({ problem }) => problem?.checks?.map(({ name }) => name) ?? []) as [
    string[],
    string[],
  ];
  if (was.length > 0 && is.some((name) => !was.includes(name))) return false;
  if (earlier.outcome === "known-bug" && later.knownBug) {
    if (earlier.knownBug?.link !== later.knownBug.link) return false;
    // The catalogue has matched each named check. Older results were relabelled by a part of the message alone.
    if (is.length > 0) return true;
  }
  return wording(earlier) === wording(later);
}
