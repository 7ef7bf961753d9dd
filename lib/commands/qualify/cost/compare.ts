// What the candidate costs beside the baseline, from the measures of specs that had both.
import { groupBy } from "../../../base/objects.js";
import { mean } from "../../../base/statistics.js";
import type { Cost, Estimate, Measure } from "../../../model/cost.js";
import type { Finding } from "../../../model/qualification.js";
import type { CaseResult } from "../../../model/results.js";
import { withoutRound } from "../../../model/rounds.js";
import { describeCost } from "../../../report/view/cost.js";
import { ratioOf, riseOf } from "./statistics.js";

/** A change of less than this part does not matter, however certain it is. */
const TOLERANCE = { count: 0.05, time: 0.25 };
const LEAST_ROUNDS = 3;
const MOST_CAUSES = 3;

/** One measure of one result, on both sides, cut to the rounds that both have. */
interface Pair {
  spec: string;
  baseline: Measure;
  candidate: Measure;
  rounds: number;
}
type Side = "baseline" | "candidate";

function pairsIn(result: CaseResult): Pair[] {
  const { measures = [] } = result;
  return measures.flatMap((baseline) => {
    const candidate = measures.find(({ name, side }) => name === baseline.name && side === "candidate");
    if (baseline.side !== "baseline" || !candidate) return [];
    const rounds = Math.min(baseline.values.length, candidate.values.length);
    return { spec: withoutRound(result).id, baseline, candidate, rounds };
  });
}

function causesOf(pairs: Pair[], direction: number): Cost["causes"] {
  const names = pairs.flatMap(({ baseline, candidate }) => [...(baseline.parts ?? []), ...(candidate.parts ?? [])]);
  const meanOf = (name: string, side: Side): number =>
    mean(pairs.map((pair) => mean(pair[side].parts?.find((part) => part.name === name)?.values ?? [0])));
  return [...new Set(names.map(({ name }) => name))]
    .map((name) => ({ name, by: meanOf(name, "candidate") - meanOf(name, "baseline") }))
    .filter(({ by }) => by * direction > 0)
    .sort((a, b) => (b.by - a.by) * direction)
    .slice(0, MOST_CAUSES);
}

function changeOf({ low, high }: Estimate, [least, most]: [number, number]): Cost["change"] {
  return low > most ? "rose" : high < least ? "fell" : "none";
}

function judge(
  baseline: number[],
  candidate: number[],
  { dependsOnLoad, resolution = 0 }: Measure,
): Pick<Cost, "ratio" | "limit" | "change"> {
  const usual = mean(baseline);
  const allowed = Math.max(resolution, usual * (dependsOnLoad ? TOLERANCE.time : TOLERANCE.count));
  const limit = 1 + allowed / usual;
  if (dependsOnLoad && Math.min(...baseline, ...candidate) > 0) {
    const ratio = ratioOf(baseline, candidate);
    return { ratio, limit, change: changeOf(ratio, [1 / limit, limit]) };
  }
  const rise = riseOf(baseline, candidate);
  const change = changeOf(rise, [-allowed, allowed]);
  if (usual === 0) return { change };
  const times = (difference: number): number => Math.max(0, 1 + difference / usual);
  return { ratio: { value: times(rise.value), low: times(rise.low), high: times(rise.high) }, limit, change };
}

/** A spec that ran again adds its rounds to those of its first run. */
export function costsIn(results: CaseResult[]): Cost[] {
  const same = groupBy(results.flatMap(pairsIn), ({ spec, baseline }) => `${spec}\n${baseline.name}`);
  return [...same.values()].flatMap((pairs): Cost[] => {
    const { spec, baseline: measure } = pairs[0]!;
    const { name, unit, dependsOnLoad } = measure;
    const valuesOf = (side: Side): number[] => pairs.flatMap((pair) => pair[side].values.slice(0, pair.rounds));
    const [baseline, candidate] = [valuesOf("baseline"), valuesOf("candidate")];
    if (baseline.length < LEAST_ROUNDS) return [];
    const judged = judge(baseline, candidate, measure);
    const causes = judged.change === "none" ? undefined : causesOf(pairs, judged.change === "rose" ? 1 : -1);
    return [{ name, unit, dependsOnLoad, spec, baseline, candidate, ...judged, causes }];
  });
}

/** A rise rejects the candidate. A fall is only told. */
export function costFindings(costs: Cost[]): Finding[] {
  return costs
    .filter(({ change }) => change !== "none")
    .map((cost) => ({
      kind: cost.change === "rose" ? "costlier" : "cheaper",
      name: `cost ${cost.name}`,
      detail: describeCost(cost),
      spec: cost.spec,
    }));
}
