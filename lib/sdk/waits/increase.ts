import { KubeletError } from "../../base/errors.js";
import type { Labels, Scrape } from "../../kubelet/scrape.js";
import { seriesKey } from "../../parse/prometheus.js";
import { check } from "../checks/check.js";
import { failureOf } from "../checks/failed-checks.js";
import { consistently } from "./holds.js";
import { eventually } from "./waits.js";

/** The counter that `expectIncrease` watches, and how far it must rise. */
export interface Increase {
  scrape: () => Promise<Scrape>;
  metric: string;
  labels?: Labels;
  by: number;
  /** Seconds for which it must then rise no further. */
  holdSeconds?: number;
}

/**
 * Asserts that `action` raises a counter by exactly `by`, and returns what the action returns. A counter forgets
 * nothing, so an action that goes on until the kubelet could have counted again, as with `pod.resync()`, is the hold.
 */
export async function expectIncrease<T>(increase: Increase, action: () => Promise<T>): Promise<T> {
  const { scrape, metric, labels = {}, by, holdSeconds = 2 } = increase;
  const series = seriesKey({ name: metric, labels });
  const read = async (): Promise<number> => (await scrape()).total(metric, labels);
  const before = await read();
  const result = await action();
  const hasRisen = async (): Promise<void> => {
    const rise = (await read()) - before;
    const name = `the rise of ${series}`;
    if (rise > by) {
      const error = new KubeletError(`expected ${series} to rise by ${by}, but it rose by ${rise}`);
      throw failureOf(error, [{ name, observed: String(rise) }]);
    }
    check(name, rise, (it) => it.to.equal(by));
  };
  await eventually(`${series} has risen by ${by}`, hasRisen, { within: 45 });
  await consistently(`${series} rises no further`, hasRisen, { seconds: holdSeconds });
  return result;
}
