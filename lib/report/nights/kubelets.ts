// Which results, over the nights, are about the same kubelet.
import { groupBy } from "../../base/objects.js";
import type { Target } from "../../model/results.js";
import { kubeletVersion, targetOf } from "../view/kubelet-name.js";
import { TRAITS } from "../view/traits.js";
import type { Entry } from "../view/entry.js";
import { hasVerdict } from "./standing.js";

interface Variation {
  valueOf: (entry: Entry, target: Target) => string | number | undefined;
  /** What it is called, if a column's name does not show it. */
  name?: string;
}

const VARIATIONS: Variation[] = [
  { valueOf: (_, target) => (target.kubelet ? "own" : kubeletVersion(target)) },
  { valueOf: ({ run }) => run.host?.cgroupVersion },
  { name: "image", valueOf: (_, { image }) => image?.replace(/(:[^/@]*)?(@.*)?$/, "") },
  { name: "kubelet config", valueOf: ({ run }, target) => TRAITS["kubelet config"]({ run, target }) },
  { name: "kind config", valueOf: ({ run }, target) => TRAITS["kind config"]({ run, target }) },
];

export interface FollowedKubelet {
  name: string;
  entries: Entry[];
}

function valueIn(entry: Entry, { valueOf }: Variation): string {
  return String(valueOf(entry, targetOf(entry.run, entry.result.target)) ?? "unknown");
}

function askedFor({ run, result }: Entry): string {
  const { id, kubelet, runtime } = targetOf(run, result.target);
  return JSON.stringify([id, kubelet !== undefined, runtime !== undefined]);
}

/**
 * A kubelet is followed by what was asked for, so a new patch, build or config continues its history. But variants that
 * ran on the same day are the cells of a matrix, and their difference must not look like a flake.
 */
export function followKubelets(entries: Entry[]): FollowedKubelet[] {
  return [...groupBy(entries, askedFor).values()].flatMap((asked) => {
    const oneARun = [...groupBy(asked.filter(hasVerdict), ({ run }) => run.id).values()].map((own) => own[0]!);
    const days = [...groupBy(oneARun, ({ night }) => night.day).values()];
    const parting = VARIATIONS.filter((variation) =>
      days.some((day) => new Set(day.map((entry) => valueIn(entry, variation))).size > 1),
    );
    const variants = groupBy(asked, (entry) => parting.map((variation) => valueIn(entry, variation)).join("\n"));
    return [...variants.values()].map((own) => {
      const latest = own.findLast(hasVerdict) ?? own.at(-1)!;
      const remarks = parting.flatMap((one) => (one.name ? `${one.name} ${valueIn(latest, one)}` : []));
      return { name: [latest.column, ...remarks].join(", "), entries: own };
    });
  });
}
