import { groupBy } from "../../base/objects.js";
import type { Results } from "../../model/results.js";
import { type Entry, type History, specIdOf } from "../view/entry.js";
import { withoutRound } from "../../model/rounds.js";
import { type FollowedKubelet, followKubelets } from "./kubelets.js";
import { type Night, nightNamer } from "./nights.js";
import { hasVerdict, standingOf } from "./standing.js";

/** Whether the spec was tried again later, or the report goes on to a later day. */
function isOvertaken(last: Night, entries: Entry[], nights: Night[]): boolean {
  return entries.some(({ night }) => night.index > last.index) || nights.some(({ day }) => day > last.day);
}

function historiesOn({ name: kubelet, entries: cases }: FollowedKubelet, all: Night[]): History[] {
  const entries = cases.filter(({ result }) => result.kind === "spec");
  const days = new Set(entries.map(({ night }) => night.day));
  return [...groupBy(entries, specIdOf).values()].map((own) => {
    const nameOf = nightNamer(own.map(({ night }) => night));
    const nights = [...groupBy(own, ({ night }) => String(night.index)).values()].map((same) => ({
      name: nameOf(same[0]!.night),
      entries: same,
    }));
    const isDated = nights.length > 1 || days.size > 1;
    const standing = standingOf(nights, isDated);
    const last = own.findLast(hasVerdict)?.night;
    if (standing && last && isOvertaken(last, own, all)) standing.detail += `; it has no result after ${nameOf(last)}`;
    return { title: withoutRound(own.at(-1)!.result).title, kubelet, nights, isDated, standing };
  });
}

/** The history of each spec that had more than one chance to run. Each entry is told the kubelet that it belongs to. */
export function historiesOf({ qualification }: Results, entries: Entry[], nights: Night[]): History[] {
  const inOrder = entries.toSorted((a, b) => a.night.index - b.night.index);
  const kubelets = qualification
    ? [...groupBy(inOrder, ({ ran }) => ran)].map(([name, own]) => ({ name, entries: own }))
    : followKubelets(inOrder);
  for (const { name, entries: own } of kubelets) for (const entry of own) entry.kubelet = name;
  return kubelets
    .flatMap((kubelet) => historiesOn(kubelet, nights))
    .filter((history) => history.isDated || entriesIn(history).length > 1);
}

export function entriesIn({ nights }: History): Entry[] {
  return nights.flatMap(({ entries }) => entries);
}
