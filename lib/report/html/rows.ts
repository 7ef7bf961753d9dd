import { groupBy } from "../../base/objects.js";
import { withoutRound } from "../../model/rounds.js";
import type { CaseResult } from "../../model/results.js";
import { specIdOf } from "../view/entry.js";
import type { State } from "../view/states.js";
import type { View } from "../view/view.js";

/** One spec, setting, invariant or step, on all kubelets. */
export interface Row extends Pick<CaseResult, "id" | "title" | "suite" | "kind"> {
  labels: string[];
  states: State[];
}

/** By suite, with invariants and the harness's own steps last. */
export function rowsOf({ states }: View): Row[] {
  const rank = ({ kind }: Row): number => ["invariant", "step"].indexOf(kind);
  const { compare } = new Intl.Collator("en", { numeric: true });
  const rows = [...groupBy(states, ({ entry }) => specIdOf(entry)).values()].map((own): Row => {
    const { result } = own.at(-1)!.entries.at(-1)!;
    return {
      ...withoutRound(result),
      suite: result.suite,
      kind: result.kind,
      labels: result.labels ?? [],
      states: own,
    };
  });
  rows.sort((a, b) => rank(a) - rank(b) || compare(a.suite, b.suite));
  return [...groupBy(rows, ({ suite }) => suite).values()].flat();
}
