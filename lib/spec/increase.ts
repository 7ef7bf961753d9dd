import { expect } from "chai";
import { KubeletError } from "../base/errors.js";
import type { Labels, Scrape } from "../kubelet/scrape.js";
import { seriesKey } from "../parse/prometheus.js";
import { consistently, eventually } from "./waits.js";

export interface Increase {
  scrape: () => Promise<Scrape>;
  metric: string;
  labels?: Labels;
  by: number;
  /** Seconds for which it must then rise no further. */
  holdSeconds?: number;
}

/** Asserts that `action` raises a counter by exactly `by`, and returns what the action returns. */
export async function expectIncrease<T>(increase: Increase, action: () => Promise<T>): Promise<T> {
  const { scrape, metric, labels = {}, by, holdSeconds = 2 } = increase;
  const series = seriesKey({ name: metric, labels });
  const read = async (): Promise<number> => (await scrape()).total(metric, labels);
  const before = await read();
  const result = await action();
  const check = async (): Promise<void> => {
    const rise = (await read()) - before;
    if (rise > by) throw new KubeletError(`expected ${series} to rise by ${by}, but it rose by ${rise}`);
    expect(rise, `the rise of ${series}`).to.equal(by);
  };
  await eventually(`${series} has risen by ${by}`, check, { within: 45 });
  await consistently(`${series} rises no further`, check, { seconds: holdSeconds });
  return result;
}
