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

/** Of a spec's results among these, only those of its last night. The newest come first. */
export function latestOfEach(entries: Entry[]): Entry[] {
  const last = new Map<History | undefined, number>();
  for (const { history, night } of entries) last.set(history, Math.max(night.index, last.get(history) ?? 0));
  const latest = entries.filter(({ history, night }) => !history || last.get(history) === night.index);
  return [...groupBy(latest, ({ night }) => night.day)]
    .sort(([a], [b]) => b.localeCompare(a))
    .flatMap(([, own]) => own);
}
