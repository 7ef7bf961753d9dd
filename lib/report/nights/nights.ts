import { groupBy } from "../../base/objects.js";
import type { Results, Run } from "../../model/results.js";
import { inOrderOfTime, startOf, wholeRuns } from "../../model/whole-runs.js";

const DAY_MS = 24 * 3600_000;

/** One whole run: a run without shards, or the shards that belong together. A day may have several. */
export interface Night {
  /** Its place in time among the report's nights. */
  index: number;
  /** The date in UTC on which it began. */
  day: string;
  time: string;
  runs: Run[];
}

/** The report's nights, oldest first. A qualification is one night, since its reruns are of the same builds. */
export function nightsOf({ runs, qualification }: Results): Night[] {
  const inOrder = inOrderOfTime(runs);
  const wholes = qualification && runs.length > 0 ? [inOrder] : wholeRuns(inOrder);
  return wholes.map((own, index) => {
    const start = new Date(startOf(own[0]!)).toISOString();
    return { index, day: start.slice(0, 10), time: start.slice(11, 16), runs: own };
  });
}

/** Names each of these nights by its date, and by its time too if its day has another. */
export function nightNamer(nights: Night[]): (night: Night) => string {
  const days = groupBy(new Set(nights), ({ day }) => day);
  return ({ day, time }) => ((days.get(day)?.length ?? 0) > 1 ? `${day} ${time} UTC` : day);
}

/** The dates between two, such as "2026-11-02 to 2026-11-03". Undefined if one follows the other. */
export function daysBetween(earlier: string, later: string): string | undefined {
  const [from, to] = [Date.parse(earlier) + DAY_MS, Date.parse(later) - DAY_MS];
  if (!(from <= to)) return undefined;
  return [...new Set([from, to])].map((time) => new Date(time).toISOString().slice(0, 10)).join(" to ");
}
