import { duration } from "../view/text.js";
import { median } from "../../base/statistics.js";
import type { History } from "../view/entry.js";

// A smaller change is within the noise of shared runners.
const LEAST_FACTOR = 1.25;
const LEAST_SECONDS = 2;
const LEAST_NIGHTS = 4;

export interface Trend {
  /** One figure for each night on which the spec passed. */
  seconds: number[];
  /** Whether the later half of the nights differs clearly from the earlier half. */
  change?: "slower" | "faster";
  text: string;
}

/** Only passes count: a failure takes as long as its deadline. */
export function trendOf({ nights }: History): Trend | undefined {
  const seconds = nights
    .map(({ entries }) => entries.flatMap(({ result }) => (result.outcome === "passed" ? result.seconds : [])))
    .filter((passes) => passes.length > 0)
    .map(median);
  if (seconds.length < 2) return undefined;
  const half = seconds.length >> 1;
  const [earlier, later] = [median(seconds.slice(0, half)), median(seconds.slice(-half))];
  const [low, high] = [Math.min(earlier, later), Math.max(earlier, later)];
  if (seconds.length < LEAST_NIGHTS || high < low * LEAST_FACTOR || high - low < LEAST_SECONDS) {
    return { seconds, text: duration(median(seconds)) };
  }
  const change = later > earlier ? "slower" : "faster";
  return { seconds, change, text: `${change}: ${duration(earlier)} → ${duration(later)}` };
}
