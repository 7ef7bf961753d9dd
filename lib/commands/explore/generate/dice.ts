import fc from "fast-check";

export type Weighted<T> = [weight: number | false | undefined, value: T][];

/** Seeded choices, each of which may depend on those before it. */
export class Dice {
  private readonly draw: fc.GeneratorValue;

  constructor(seed: number) {
    this.draw = fc.sample(fc.gen(), { seed, numRuns: 1, unbiased: true })[0]!;
  }

  between(min: number, max: number): number {
    return this.draw(fc.integer, { min, max });
  }

  oneOf<T>(values: T[]): T | undefined {
    return values.length > 0 ? values[this.between(0, values.length - 1)] : undefined;
  }

  /** A choice without a weight is not on offer. */
  weighted<const T>(choices: Weighted<T>): T {
    const offered = choices.flatMap(([weight, value]) => (weight ? { weight, arbitrary: fc.constant({ value }) } : []));
    return this.draw(() => fc.oneof(...offered)).value;
  }

  /** One of the values in this many of a hundred cases, and otherwise none. */
  maybe<const T>(percent: number | false | undefined, ...values: T[]): T | undefined {
    return this.between(1, 100) <= Number(percent) ? this.oneOf(values) : undefined;
  }
}
