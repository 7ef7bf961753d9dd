// What the console, the summary and the page say about the nights.
import { plural } from "../view/text.js";
import type { Entry, History, Standing } from "../view/entry.js";
import type { View } from "../view/view.js";

export const STANDING_NAMES: Record<Standing["kind"], string> = {
  failing: "failing",
  flaky: "flaky",
  "known-bug": "with a new known bug",
  fixed: "fixed",
};

export interface News {
  title: "Nights" | "Repeats";
  summary: string;
  /** The specs that did not simply pass, those that are failing first. */
  rows: (History & { standing: Standing })[];
}

/** Such as "2026-11-01 to 2026-11-05". */
export function spanOf({ nights }: View): string {
  return [...new Set([nights[0]?.day, nights.at(-1)?.day])].join(" to ");
}

/** Undefined if no spec ran twice, and for a qualification, whose findings name the unstable specs. */
export function newsOf(view: View): News | undefined {
  const { histories, results } = view;
  if (histories.length === 0 || results.qualification) return undefined;
  const groups = Object.entries(STANDING_NAMES).map(([kind, name]) => ({
    name,
    rows: histories.filter((history): history is News["rows"][number] => history.standing?.kind === kind),
  }));
  const counts = groups.flatMap(({ name, rows }) => (rows.length > 0 ? `${rows.length} ${name}` : [])).join(", ");
  const specs = plural(new Set(histories.map(({ title }) => title)).size, "spec");
  const rows = groups.flatMap((group) => group.rows);
  return histories.some(({ isDated }) => isDated)
    ? { title: "Nights", summary: `${spanOf(view)}, ${specs}: ${counts || "none is failing, flaky or fixed"}.`, rows }
    : { title: "Repeats", summary: `${specs} ran more than once: ${counts || "none is flaky"}.`, rows };
}

/** A result's kubelet, and among several nights its date and how its spec stands now. */
export function placeOf({ ran, when, history }: Entry): string {
  return [ran, when, when && history?.standing?.label].filter(Boolean).join(", ");
}
