// How far the rounds of two sides show a change. The nth rounds of the two were played back to back.
import type { Estimate } from "../../../model/cost.js";
import { mean } from "../../../base/statistics.js";

/** Student's t for an interval of 99%, by degrees of freedom from 1. Past the table, its last is a little too wide. */
const T = [63.66, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.25, 3.169, 3.106, 3.055, 3.012, 2.977];

function variance(values: number[]): number {
  const centre = mean(values);
  return values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1);
}

function estimate(value: number, standardError: number, freedom: number): Estimate {
  const margin = T[Math.min(freedom, T.length) - 1]! * standardError;
  return { value, low: value - margin, high: value + margin };
}

/** By how much a count rose, given the noise among each side's own rounds. Each side needs the same two or more. */
export function riseOf(baseline: number[], candidate: number[]): Estimate {
  const error = Math.sqrt((variance(baseline) + variance(candidate)) / baseline.length);
  return estimate(mean(candidate) - mean(baseline), error, 2 * baseline.length - 2);
}

/** The ratio of two positive times. The host's load multiplies both of a pair of rounds, and so drops out. */
export function ratioOf(baseline: number[], candidate: number[]): Estimate {
  const logs = baseline.map((value, round) => Math.log(candidate[round]! / value));
  const { value, low, high } = estimate(mean(logs), Math.sqrt(variance(logs) / logs.length), logs.length - 1);
  return { value: Math.exp(value), low: Math.exp(low), high: Math.exp(high) };
}
