// What one case may store. A spec is free to hand over a whole log, and every report is rendered from what is stored.
import { isPlainObject } from "../../base/objects.js";
import { shortHash } from "../../base/text.js";
import type { CaseResult } from "../../model/results.js";

/** In characters: of one text, and of each field of a case, such as its notes or its waits. */
export const MOST_A_TEXT = 16_000;
export const MOST_A_FIELD = 250_000;
/** What a value costs beside its text. */
const OVERHEAD = 10;
/** Room for the mark of a cut. */
const MARK_LENGTH = 100;

/** The hash keeps two texts apart that differ only in what was cut. */
export function boundedText(text: string): string {
  if (text.length <= MOST_A_TEXT) return text;
  const mark = `… (cut to ${MOST_A_TEXT} of ${text.length} characters; hash of the whole ${shortHash(text, 8)})`;
  return text.slice(0, MOST_A_TEXT - MARK_LENGTH) + mark;
}

class Budget {
  left = MOST_A_FIELD;
  dropped = 0;

  fit(value: unknown): unknown {
    this.left -= OVERHEAD;
    if (Array.isArray(value)) return this.fitList(value);
    if (isPlainObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.fit(item)]));
    if (typeof value !== "string") return value;
    const text = boundedText(value);
    this.left -= text.length;
    return text;
  }

  private fitList(items: unknown[]): unknown[] {
    const kept: unknown[] = [];
    for (const item of items) {
      // A point of a plot is a pair.
      if (this.left <= 0 && kept.length >= 2) break;
      kept.push(this.fit(item));
    }
    this.dropped += items.length - kept.length;
    return kept;
  }
}

const BOUNDED = [
  "title",
  "problem",
  "earlierAttempts",
  "starvedAttempts",
  "waits",
  "plots",
  "measures",
  "timeline",
  "notes",
  "clues",
  "knownBugEntry",
  "rerun",
] as const;

/** The result within the bounds, with a note for each list that lost items. */
export function bounded<T extends Partial<CaseResult>>(result: T): T {
  const fitted: Partial<CaseResult> = { ...result };
  const cuts: string[] = [];
  for (const field of BOUNDED.filter((name) => result[name] !== undefined)) {
    const budget = new Budget();
    Object.assign(fitted, { [field]: budget.fit(result[field]) });
    if (budget.dropped > 0)
      cuts.push(`${budget.dropped} items of the ${field} are left out, past ${MOST_A_FIELD} characters.`);
  }
  // No known bug may excuse a failure for those of its checks that happened to fit.
  const checks = fitted.problem?.checks ?? [];
  const unstored = (result.problem?.checks?.length ?? 0) - checks.length;
  if (unstored > 0) checks.push({ name: "failed checks that are left out", observed: String(unstored) });
  if (cuts.length > 0) fitted.notes = [...cuts, ...(fitted.notes ?? [])];
  return fitted as T;
}
