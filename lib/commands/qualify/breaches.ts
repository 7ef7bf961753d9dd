import { groupBy } from "../../base/objects.js";
import type { Finding, FindingKind } from "../../model/qualification.js";
import type { CaseResult } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { oneLine } from "../../report/view/text.js";
import { isCatalogued, isKnownOn } from "./catalogued.js";
import { isSameSighting } from "./likeness.js";

export function breachesIn(results: CaseResult[]): CaseResult[] {
  return results.filter(
    ({ kind, outcome }) => kind === "invariant" && ["failed", "known-bug", "warning"].includes(outcome),
  );
}

export function isSameBreach(earlier: CaseResult, later: CaseResult): boolean {
  const [was, is] = [earlier.problem?.checks?.[0], later.problem?.checks?.[0]];
  if (isCatalogued(later) && earlier.knownBug?.link === later.knownBug?.link) return true;
  return was && is ? isSameSighting(was, is) : earlier.id === later.id;
}

/** Compares the breaches of invariants that the specs met on two kubelets. */
export function compareBreaches(baseline: CaseResult[], candidate: CaseResult[], baselineVersion: string): Finding[] {
  const [before, after] = [breachesIn(baseline), breachesIn(candidate)];
  const ranBefore = new Set(baseline.filter(({ outcome }) => outcome !== "skipped").map(({ id }) => id));
  const declaredIds = new Map(candidate.map((result) => [result.id, withoutRound(result).id]));

  function judge(breach: CaseResult, specs: string[]): [FindingKind, string] {
    if (before.some((earlier) => isSameBreach(earlier, breach))) return ["failing", "is breached on both sides"];
    if (isKnownOn(baselineVersion, breach))
      return ["failing", `is breached by a known bug that the baseline's release has too (${breach.knownBug?.link})`];
    if (specs.length > 0 && !specs.some((id) => ranBefore.has(id)))
      return [breach.knownBug ? "failing" : "doubt", "is breached only in specs that did not run on the baseline"];
    return ["regression", "is breached on the candidate only"];
  }

  return [...groupBy(after, ({ id }) => id).values()].map((same) => {
    const breach = same[0]!;
    const specs = same.flatMap(({ metBy = [] }) => metBy).map((id) => declaredIds.get(id) ?? id);
    const [kind, words] = judge(breach, specs);
    return {
      kind,
      name: `invariant ${breach.title.replace(`${breach.suite} `, "")}`,
      detail: `${words}: ${oneLine(breach.problem?.message ?? "", 300)}`,
      spec: breach.id,
    };
  });
}
