/** Seeded random numbers, so that a simulation gives the same rates each time. */
export function dice(seed: number) {
  const uniform = (): number => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) + 0.5) / 2 ** 32;
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const upTo = (most: number): number => Math.floor(uniform() * (most + 1));
  return { uniform, normal, upTo };
}

export function rateOf(trials: number, happens: () => boolean): number {
  return Array.from({ length: trials }, happens).filter(Boolean).length / trials;
}
