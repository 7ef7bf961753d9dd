/** About `count` round values from low to high. */
export function ticks(low: number, high: number, count: number, unit = 1): number[] {
  const rough = (high - low) / unit / count;
  if (!(rough > 0 && Number.isFinite(rough))) return [low];
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = unit * magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step).filter((value) => value <= high);
}

/** Maps low..high onto from..to. */
export function linear(low: number, high: number, from: number, to: number): (value: number) => number {
  return (value) => Math.round(100 * (from + ((value - low) / (high - low || 1)) * (to - from))) / 100;
}

export function extent(values: number[]): [low: number, high: number] {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

export function trimmed(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: 2 });
}
