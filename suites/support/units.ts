/** Bytes in a kibibyte. */
export const KiB: number = 1024;
/** Bytes in a mebibyte. */
export const MiB: number = 1024 * KiB;
/** The kernel rounds a memory limit down to whole pages, which have up to this many bytes. */
export const PAGE: number = 64 * KiB;

/** An API timestamp in seconds since 1970. A missing one is NaN, which fails every comparison. */
export function secondsOf(time: string | undefined): number {
  return Date.parse(time ?? "") / 1000;
}

/** The time from each of these moments to the next. */
export function gapsBetween(times: number[]): number[] {
  return times.slice(1).map((time, index) => time - (times[index] ?? NaN));
}
