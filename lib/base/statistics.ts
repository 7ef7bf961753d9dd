// Each takes at least one value.

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** For values of which there may be none. */
export function ifAny(statistic: (values: number[]) => number, values: number[]): number | undefined {
  return values.length === 0 ? undefined : statistic(values);
}
