import { groupBy } from "../../base/objects.js";
import type { CaseResult, Outcome, Results } from "../../model/results.js";
import { specIdOf } from "./entry.js";
import { isOffline } from "./headline.js";
import { outcomeName, OUTCOMES, worstOf } from "./outcomes.js";
import type { State } from "./states.js";
import { plural } from "./text.js";

export type Counts = [Outcome, number][];

/** The counts of one run or merge, or of one side of a qualification. */
export interface Tally {
  side?: "baseline" | "candidate";
  /** What the command is about: specs, or else settings, or else invariants. */
  kind: CaseResult["kind"];
  states: State[];
  /** Such as "908 specs". */
  scope: string;
  /** The cases of other kinds that did not pass. */
  besides: { kind: CaseResult["kind"]; states: State[] }[];
}

const KINDS = ["spec", "setting", "invariant", "step"] as const;

/** Counts each spec once, by its worst outcome on any of these kubelets, so that the counts add up to the specs. */
export function countsOf(states: State[]): Counts {
  const specs = [...groupBy(states, ({ entry }) => specIdOf(entry)).values()];
  return countEach(specs.map((own) => worstOf(own, ({ outcome }) => outcome)));
}

export function countEach(states: State[]): Counts {
  const groups = groupBy(states, ({ outcome }) => outcome);
  return OUTCOMES.flatMap((outcome): Counts => (groups.has(outcome) ? [[outcome, groups.get(outcome)!.length]] : []));
}

function scopeOf(kind: string, states: State[]): string {
  const specs = new Set(states.map(({ entry }) => specIdOf(entry))).size;
  const kubelets = new Set(states.map(({ entry }) => entry.kubelet)).size;
  if (kubelets < 2 || specs === states.length) return plural(specs, kind);
  const where = states.every(({ entry }) => entry.run.existingCluster) ? "node" : "kubelet";
  return `${plural(specs, kind)}, by their worst result on ${plural(kubelets, where)}`;
}

function tallyOf(all: State[], { runs }: Results): Tally {
  const byKind = groupBy(all, ({ entry }) => entry.result.kind);
  const usual = runs[0]?.command === "verify" ? "setting" : "spec";
  const kind = KINDS.find((each) => each !== "step" && byKind.has(each)) ?? usual;
  const states = byKind.get(kind) ?? [];
  const besides = KINDS.filter((other) => other !== kind)
    .map((other) => ({
      kind: other,
      states: (byKind.get(other) ?? []).filter(({ outcome }) => outcome !== "passed" && outcome !== "skipped"),
    }))
    .filter((other) => other.states.length > 0);
  return { kind, states, scope: scopeOf(kind, states), besides };
}

/** One tally, or the baseline's and then the candidate's. The last is what the verdict is about. */
export function talliesOf(states: State[], results: Results): Tally[] {
  const { qualification } = results;
  if (!qualification) return [tallyOf(states, results)];
  return (["baseline", "candidate"] as const).map((side) => {
    const own = states.filter(({ entry }) => qualification[side].runs.includes(entry.run.id));
    return { side, ...tallyOf(own, results) };
  });
}

export function suitesOf({ states }: Tally): [suite: string, states: State[]][] {
  return [...groupBy(states, ({ entry }) => entry.result.suite)].sort(([a], [b]) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
}

/** What a count of this outcome is called. A setting that no kubelet has seen did not pass anything. */
export function countName({ runs }: Results, outcome: Outcome): string {
  return outcome === "passed" && runs.every(isOffline) ? "checked offline" : outcomeName(outcome);
}

export function wordCount(results: Results, [outcome, count]: Counts[number]): string {
  return ["error", "known-bug", "warning"].includes(outcome)
    ? plural(count, outcomeName(outcome))
    : `${count} ${countName(results, outcome)}`;
}

/** Such as "1 failed, 3 known bugs, 171 passed". */
export function wordCounts(results: Results, states: State[]): string {
  return countsOf(states)
    .map((count) => wordCount(results, count))
    .join(", ");
}

/** Such as "invariants: 2 warnings". */
export function wordBesides(results: Results, { besides }: Tally): string[] {
  return besides.map(({ kind, states }) => `${kind}s: ${wordCounts(results, states)}`);
}

/** Such as "1 failed, 907 passed (908 specs); invariants: 2 warnings". */
export function wordTally(results: Results, tally: Tally): string {
  const { kind, states, scope } = tally;
  const own = states.length > 0 ? `${wordCounts(results, states)} (${scope})` : `no ${kind}s`;
  return [own, ...wordBesides(results, tally)].join("; ");
}
