import type { Difference } from "../../model/qualification.js";
import type { Run } from "../../model/results.js";
import { reachedNode, testedIn, type Trait, TRAITS, valuesOf } from "../../report/view/traits.js";

function describe(runs: Run[], trait: Trait): string {
  const all = testedIn(runs);
  const reached = all.filter(reachedNode);
  return valuesOf(reached.length > 0 ? reached : all, trait).join(" and ") || "not recorded";
}

/** How the runs of two kubelets were set up differently. What only one side recorded may differ, so it is listed. */
export function differencesBetween(baseline: Run[], candidate: Run[]): Difference[] {
  return (Object.keys(TRAITS) as Trait[])
    .map((what) => ({ what, baseline: describe(baseline, what), candidate: describe(candidate, what) }))
    .filter((row) => row.baseline !== row.candidate);
}
