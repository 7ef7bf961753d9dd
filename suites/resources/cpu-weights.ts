const LEAST_SHARES = 2;
const MOST_SHARES = 262_144;
const MOST_WEIGHT = 10_000;

/**
 * The weights that are right for a request of this many CPUs. On v2 there are two, since runtimes convert shares
 * by a line up to runc 1.3.1 and crun 1.22, and by a curve after them.
 */
export function cpuWeightsFor(cpus: number, version: 1 | 2): number[] {
  const shares = Math.min(Math.max(Math.floor((Math.round(cpus * 1000) * 1024) / 1000), LEAST_SHARES), MOST_SHARES);
  if (version === 1) return [shares];
  const line = 1 + Math.floor(((shares - LEAST_SHARES) * (MOST_WEIGHT - 1)) / (MOST_SHARES - LEAST_SHARES));
  if (shares === LEAST_SHARES || shares === MOST_SHARES) return [line];
  const bits = Math.log2(shares);
  return [...new Set([line, Math.ceil(10 ** ((bits * bits + 125 * bits) / 612 - 7 / 34))])];
}
