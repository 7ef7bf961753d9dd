// Tells a leak from noise, and from a cache that fills. A series has one reading before the rounds, and one after each.

/** The second number is played only if the first leaves a doubt. */
export const ROUNDS = 6;
export const MOST_ROUNDS = 12;

/** A cache that fills slows down, from each third of the rounds to the next, to less than this part of its pace. */
const LASTING = 0.7;

/**
 * What is still there at every later reading. Whatever a busy kubelet has yet to clean up only adds to a count, so this
 * is free of it, except in the last reading, which can be taken again.
 */
export function retained(series: number[]): number[] {
  return series.map((_, index) => Math.min(...series.slice(index)));
}

/** The growth for each round, in the first, the second and the last third of the rounds. */
function paces(series: number[]): [number, number, number] {
  const kept = retained(series);
  const pace = (third: number): number => {
    const [from = 0, to = 0] = [third, third + 1].map((end) => Math.round((end * (series.length - 1)) / 3));
    return to > from ? (kept[to]! - kept[from]!) / (to - from) : 0;
  };
  return [pace(0), pace(1), pace(2)];
}

/** A few steps, as of the series that come with each new kind of call, are no leak. */
function risesOften(series: number[]): boolean {
  return 2 * (new Set(retained(series)).size - 1) >= series.length - 1;
}

/** Whether more rounds are needed to rule out a leak of more than `least` a round. */
export function mayLeak(series: number[], least: number): boolean {
  return risesOften(series) && paces(series).filter((pace) => pace > least).length >= 2;
}

/** The growth for each round of a series that grew by more than `least` a round throughout, and did not slow down. */
export function leakOf(series: number[], least: number): number | undefined {
  const [first, second, last] = paces(series);
  const isFading = second < LASTING * first && last < LASTING * second;
  const isSteady = risesOften(series) && Math.min(first, second, last) > least;
  return isSteady && !isFading ? (second + last) / 2 : undefined;
}
