export const KiB: number = 1024;
export const MiB: number = 1024 * KiB;

/** An API timestamp in seconds since 1970. */
export function secondsOf(time: string | undefined): number {
  return Date.parse(time ?? "") / 1000;
}
