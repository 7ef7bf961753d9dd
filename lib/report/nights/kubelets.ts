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
  const parts = [...groupBy(entries, ({ run }) => run.id).values()].flatMap((ofRun) => [
    ...groupBy(ofRun, ({ result }) => result.target).values(),
  ]);
  // A step passes on a night that judged no spec.
  const judged = (some: Entry[][]): Entry[] =>
    some.flatMap((part) => part.find((entry) => entry.result.kind !== "step" && hasVerdict(entry)) ?? []);
  return [...groupBy(parts, (part) => askedFor(part[0]!)).values()].flatMap((asked) => {
    const days = [...groupBy(judged(asked), ({ night }) => night.day).values()];
    const parting = VARIATIONS.filter((variation) =>
      days.some((day) => new Set(day.map((entry) => valueIn(entry, variation))).size > 1),
    );
    const variants = groupBy(asked, (part) => parting.map((variation) => valueIn(part[0]!, variation)).join("\n"));
    return [...variants.values()].map((own) => {
      const latest = judged(own).at(-1) ?? own.at(-1)![0]!;
      const remarks = parting.flatMap((one) => (one.name ? `${one.name} ${valueIn(latest, one)}` : []));
      return { name: [latest.ran, ...remarks].join(", "), entries: own.flat() };
    });
  });
}
