// How each spec stands on each kubelet. Counts and filters go by this, so that nights and rounds do not multiply them.
import type { Outcome } from "../../model/results.js";
import { hasVerdict } from "../nights/standing.js";
import { lastNightOf, threadsOf } from "../nights/latest.js";
import type { Entry } from "./entry.js";
import { worstOf } from "./outcomes.js";

/** One spec, setting, invariant or step on one kubelet. */
export interface State {
  outcome: Outcome;
  /** The result that best shows why. */
  entry: Entry;
  /** All its results. */
  entries: Entry[];
}

function worstOfLastNight(entries: Entry[]): Entry {
  return worstOf(lastNightOf(entries), ({ result }) => result.outcome);
}

function stateOf(entries: Entry[]): State {
  const kind = entries[0]!.history?.standing?.kind;
  // A skip or an error does not end a series of failures.
  const entry = worstOfLastNight(kind === "failing" ? entries.filter(hasVerdict) : entries);
  if (kind !== "flaky" || entry.result.outcome === "error") return { outcome: entry.result.outcome, entry, entries };
  const flakes = entries.filter((each) => hasVerdict(each) && each.result.outcome !== "passed");
  return { outcome: "flaky", entry: worstOfLastNight(flakes), entries };
}

export function statesOf(entries: Entry[]): State[] {
  return threadsOf(entries).map(stateOf);
}
