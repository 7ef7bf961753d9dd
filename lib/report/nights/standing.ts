// Tells a spec that broke, or was mended, from one that comes and goes.
import type { Entry, SpecNight, Standing } from "../view/entry.js";

/** So many failed nights in a row are not taken for chance, whatever came before them. */
const LASTING = 3;

interface Judged extends SpecNight {
  state: "passed" | "failed" | "mixed";
}

/** An error or a skip says nothing about the kubelet, so it neither begins nor ends a run of failures. */
export function hasVerdict({ result: { outcome } }: Entry): boolean {
  return outcome !== "error" && outcome !== "skipped";
}

function judge({ name, entries: all }: SpecNight): Judged[] {
  const entries = all.filter(hasVerdict);
  const areAll = (...outcomes: string[]): boolean => entries.every(({ result }) => outcomes.includes(result.outcome));
  const state = areAll("passed") ? "passed" : areAll("failed", "known-bug") ? "failed" : "mixed";
  return entries.length > 0 ? [{ name, entries, state }] : [];
}

function flaky(nights: Judged[], isDated: boolean): Standing {
  const results = nights.flatMap(({ entries }) => entries);
  const flakes = results.filter(({ result }) => result.outcome !== "passed");
  const last = nights.findLast(({ state }) => state !== "passed");
  const details = [
    `${flakes.length} of ${results.length} results did not pass at the first attempt`,
    isDated && `the last was on ${last?.name}`,
    flakes.every(({ result }) => result.outcome === "known-bug") && "each was a known bug",
  ];
  return {
    kind: "flaky",
    label: `flaky ${Math.max(1, Math.round((100 * flakes.length) / results.length))}%`,
    detail: details.filter(Boolean).join("; "),
  };
}

function isLasting(before: Judged[], streak: Judged[], after: Judged[]): boolean {
  if (streak.length === 0) return false;
  if (streak.length >= LASTING) return true;
  const calm = before.length - 1 - before.findLastIndex(({ state }) => state !== "passed");
  if (calm < before.length) return streak.length > 1 && calm >= LASTING;
  // A single failure between passes is a flake.
  return before.length === 0 || after.length === 0 || streak.flatMap(({ entries }) => entries).length > 1;
}

/**
 * How a spec stands after these nights, which are in order of time. Undefined if there is no news: it always passed,
 * or always met its known bug. `isDated` is false if its kubelet ran only one night, which shows flakes but no change.
 */
export function standingOf(all: SpecNight[], isDated: boolean): Standing | undefined {
  const nights = all.flatMap(judge);
  const end = nights.findLastIndex(({ state }) => state !== "passed") + 1;
  if (end === 0) return undefined;
  const start = nights.slice(0, end).findLastIndex(({ state }) => state !== "failed") + 1;
  const [before, streak, after] = [nights.slice(0, start), nights.slice(start, end), nights.slice(end)];
  if (!isLasting(before, streak, after)) return flaky(nights, isDated);
  if (!isDated) return undefined;

  const [first, last] = [streak[0]!, streak.at(-1)!];
  const earlier = before.some(({ state }) => state !== "passed") ? ["it had failed before that too"] : [];
  if (after[0]) {
    const span = first === last ? `on ${first.name}` : `from ${first.name} to ${last.name}`;
    const since = after[0].name;
    return { kind: "fixed", label: `fixed on ${since}`, since, detail: [`it failed ${span}`, ...earlier].join("; ") };
  }
  const isExcused = ({ entries }: Judged): boolean =>
    entries.every(({ run, result }) => result.outcome === "known-bug" && !run.strict);
  if (nights.every(isExcused)) return undefined;
  // A failure that a known bug no longer explains is a new one, and the other way round.
  const since = streak[streak.findLastIndex((night) => isExcused(night) !== isExcused(last)) + 1]!.name;
  const passed = before.at(-1);
  const detail = [passed ? `it last passed on ${passed.name}` : "it passed in none of these runs", ...earlier].join(
    "; ",
  );
  return isExcused(last)
    ? { kind: "known-bug", label: `known bug since ${since}`, since, detail }
    : { kind: "failing", label: `failing since ${since}`, since, detail };
}
