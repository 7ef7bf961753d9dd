// What the beats of a node say of it. These are pure functions.
import type { Load } from "../../model/results.js";
import { ifAny, mean } from "../../base/statistics.js";
import { BEAT_SECONDS, type Beat } from "../../providers/pulse.js";

/** containerd gives a shim this long, and cAdvisor gives containerd no more. */
const STALL_SECONDS = 2;
/** A shell that only sleeps is the last thing on a node to be late. */
const STARVED_LAG = 0.25;
/** A long run queue may be that of one pod with many threads, so it counts only with lag: the longer, the less. */
const STARVED_QUEUE = { runQueue: 24, timesLag: 1.5 };
/** Starvation for this many beats is enough to spoil a spec, however calm the rest of its time was. */
export const SPELL_BEATS = 5;

/** The time between two beats of a node. */
export interface Interval {
  /** When it ended, in seconds by this machine's clock. */
  at: number;
  lateSeconds: number;
  runQueue: number;
  cpuPressure?: number;
}

export function intervalOf(before: Beat, { uptime, runQueue, waited }: Beat, at: number): Interval {
  const seconds = Math.max(uptime - before.uptime, BEAT_SECONDS);
  const cpuPressure = waited === undefined ? undefined : Math.min(1, (waited - (before.waited ?? waited)) / seconds);
  return { at, lateSeconds: seconds - BEAT_SECONDS, runQueue, cpuPressure };
}

export function lagOf(intervals: Interval[]): number {
  const late =
    ifAny(
      mean,
      intervals.map(({ lateSeconds }) => lateSeconds),
    ) ?? 0;
  return late / (late + BEAT_SECONDS);
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

function loadOfSpell(spell: Interval[]): Load {
  const lag = lagOf(spell);
  const runQueue =
    ifAny(
      mean,
      spell.map((each) => each.runQueue),
    ) ?? 0;
  const cpuPressure = ifAny(
    mean,
    spell.flatMap((each) => each.cpuPressure ?? []),
  );
  const longestStall = Math.max(0, ...spell.map(({ lateSeconds }) => lateSeconds));
  const isCrowded = runQueue >= STARVED_QUEUE.runQueue && runQueue * lag >= STARVED_QUEUE.timesLag;
  return {
    longestStallSeconds: rounded(longestStall),
    lag: rounded(lag),
    runQueue: rounded(runQueue),
    cpuPressure: cpuPressure && rounded(cpuPressure),
    isStarved: longestStall >= STALL_SECONDS || lag >= STARVED_LAG || isCrowded,
  };
}

/** The load in the worst few seconds of any of these nodes, each given by its intervals. */
export function worstLoad(nodes: Interval[][]): Load | undefined {
  const spells = nodes.flatMap((intervals) =>
    intervals
      .slice(0, Math.max(1, intervals.length - SPELL_BEATS + 1))
      .map((_, start) => loadOfSpell(intervals.slice(start, start + SPELL_BEATS))),
  );
  return spells.sort(
    (a, b) => Number(b.isStarved) - Number(a.isStarved) || b.lag - a.lag || b.runQueue - a.runQueue,
  )[0];
}

/** Completes "the node was starved: ". */
export function describeLoad({ longestStallSeconds, lag, runQueue }: Load): string {
  if (longestStallSeconds >= STALL_SECONDS) return `it stood still for ${longestStallSeconds.toFixed(0)} s`;
  return `${runQueue.toFixed(0)} tasks waited for each CPU of its host, and even an idle process lost ${(lag * 100).toFixed(0)}% of its time`;
}
