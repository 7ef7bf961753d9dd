import { groupBy } from "../../base/objects.js";
import type { Entry, History } from "../view/entry.js";
import type { Night } from "./nights.js";

/** Tells each result its history, and its date where that tells it from others. */
export function dateEntries(entries: Entry[], histories: History[], nights: Night[]): void {
  if (nights[0]?.day !== nights.at(-1)?.day) for (const entry of entries) entry.when = entry.night.day;
  for (const history of histories) {
    for (const { name, entries: own } of history.nights) {
      for (const entry of own) Object.assign(entry, { history }, history.isDated && { when: name });
    }
  }
}

function threadOf({ history, kubelet, run, result: { kind, id, title } }: Entry): History | string {
  // Two files that `verify` checks may well have the same setting.
  return history ?? JSON.stringify([kubelet, id, title, kind === "setting" && run.planHash]);
}

/** The results of each spec, setting, invariant or step on each kubelet. */
export function threadsOf(entries: Entry[]): Entry[][] {
  const threads = new Map<History | string, Entry[]>();
  for (const entry of entries) {
    const key = threadOf(entry);
    if (!threads.get(key)?.push(entry)) threads.set(key, [entry]);
  }
  return [...threads.values()];
}

export function lastNightOf(entries: Entry[]): Entry[] {
  const last = entries.reduce((latest, { night }) => Math.max(latest, night.index), 0);
  return entries.filter(({ night }) => night.index === last);
}

/** Of a case's results among these, only those of its last night. The newest come first. */
export function latestOfEach(entries: Entry[]): Entry[] {
  const latest = threadsOf(entries)
    .flatMap(lastNightOf)
    .sort((a, b) => a.index - b.index);
  return [...groupBy(latest, ({ night }) => night.day)]
    .sort(([a], [b]) => b.localeCompare(a))
    .flatMap(([, own]) => own);
}
