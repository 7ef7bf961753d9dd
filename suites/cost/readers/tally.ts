export interface Part {
  amount: number;
  /** One of them in full: a stack, a path or a series. */
  example: string;
}

/** A count by what it counts: a function, a kind of descriptor or a metric's family. */
export type Tally = Map<string, Part>;

/** Adds up the items of each name, and keeps the largest as its example. */
export function tallyOf(items: { name: string; example?: string; amount?: number }[]): Tally {
  const tally: Tally = new Map();
  const largest = new Map<string, number>();
  for (const { name, example = "", amount = 1 } of items) {
    const part = tally.get(name) ?? { amount: 0, example };
    part.amount += amount;
    if (amount >= (largest.get(name) ?? 0)) {
      largest.set(name, amount);
      part.example = example;
    }
    tally.set(name, part);
  }
  return tally;
}

export function totalOf(tally: Tally): number {
  return [...tally.values()].reduce((sum, { amount }) => sum + amount, 0);
}

/** The amounts of each part in some readings, with zero where one lacks it. */
export function seriesOf(readings: Tally[]): { name: string; values: number[] }[] {
  const names = new Set(readings.flatMap((tally) => [...tally.keys()]));
  return [...names].map((name) => ({ name, values: readings.map((tally) => tally.get(name)?.amount ?? 0) }));
}

/** How much each part of a counter rose between two readings. Events may also expire. */
export function increaseOf(before: Tally, after: Tally): Tally {
  const increase = (name: string, amount: number): number => Math.max(0, amount - (before.get(name)?.amount ?? 0));
  return tallyOf([...after].map(([name, { amount }]) => ({ name, amount: increase(name, amount) })));
}

export function sumOf(...tallies: Tally[]): Tally {
  return tallyOf(tallies.flatMap((tally) => [...tally].map(([name, part]) => ({ name, ...part }))));
}

export function scaled(tally: Tally, factor: number): Tally {
  return tallyOf([...tally].map(([name, { amount, example }]) => ({ name, example, amount: amount * factor })));
}
