// The suites change between releases of nodeproof, and a stored baseline is of an earlier one.
import { askedFor } from "../../model/asked.js";
import type { Run } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { BUILT_IN } from "../../runner/schedule/known-bugs-file.js";
import type { Side } from "./side.js";

/** Gives the title of each built-in spec of this release, by its id. */
export type BuiltInTitles = () => Promise<Map<string, string>>;

function specIdsOf(runs: Run[]): string[] {
  return runs.flatMap(({ cases }) =>
    cases.flatMap((result) => (result.kind === "spec" ? withoutRound(result).id : [])),
  );
}

function selectionOf(run: Run): string {
  return JSON.stringify(["spec", "grep", "skip", "label", "failed"].map((option) => askedFor(run, option)));
}

/** The baseline's built-in specs that this release no longer has, so that the candidate could not have run them. */
export async function retiredSpecs(baseline: Side, candidate: Side, titles: BuiltInTitles): Promise<Set<string>> {
  // A candidate with another selection may have left out a spec of the user's, or one that its own release still had.
  const isOfBuiltIn = (run: Run): boolean => {
    const globs = askedFor(run, "spec");
    if (candidate.runs.some((one) => selectionOf(one) === selectionOf(run)))
      return globs.length === 0 || globs.includes(BUILT_IN);
    return globs.every((glob) => glob === BUILT_IN) && baseline.release !== candidate.release;
  };
  const ran = new Set(specIdsOf(candidate.runs));
  const absent = specIdsOf(baseline.runs.filter(isOfBuiltIn)).filter((id) => !ran.has(id));
  if (absent.length === 0 || candidate.runs.length === 0) return new Set();
  const declared = await titles();
  return new Set(absent.filter((id) => !declared.has(id)));
}
