import { groupBy } from "../../base/objects.js";
import { withoutRound } from "../../model/rounds.js";
import { type Entry, specIdOf } from "./entry.js";
import type { View } from "./view.js";

const MAX_NAMES = 4;

/** A known bug, flake or warning, told once for all the nights, rounds, nodes and sides that met it. */
export interface Tolerated {
  title: string;
  /** Its latest result. */
  entry: Entry;
  where: string;
  why: string;
}

export function toleratedOf({ tolerated, columns }: View): Tolerated[] {
  const all = columns.flatMap(({ kubelets }) => kubelets).length;
  const keyOf = (entry: Entry): string =>
    JSON.stringify([specIdOf(entry), entry.result.outcome, entry.result.knownBug?.link]);
  return [...groupBy(tolerated, keyOf).values()].map((same) => {
    const entry = same.reduce((latest, each) => (each.night.index < latest.night.index ? latest : each));
    const { outcome, problem, knownBug } = entry.result;
    const kubelets = [...new Set(same.map(({ kubelet }) => kubelet))];
    const where =
      kubelets.length > MAX_NAMES
        ? `${kubelets.length} of ${all} ${entry.run.existingCluster ? "nodes" : "kubelets"}`
        : kubelets.join(", ");
    return {
      title: withoutRound(entry.result).title,
      entry,
      where: where + (entry.when ? `, last on ${entry.when}` : ""),
      why: knownBug?.summary ?? (outcome === "warning" ? (problem?.message ?? "") : "passed only on a retry"),
    };
  });
}
