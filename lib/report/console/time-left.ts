/** Even the quickest spec starts a pod, and the host has to remove it. */
const OVERHEAD_SECONDS = 8;
/** Until this part of the work is done, the rate says little. */
const TELLING_SHARE = 0.03;

/** How long a run will still take, by the rate at which it has got through its specs' usual durations. */
export class TimeLeft {
  private readonly pending: Map<string, { estimate: number; startedAt?: number }>;
  private firstStartAt: number | undefined;
  private done = 0;

  constructor(estimates: [key: string, seconds: number][]) {
    this.pending = new Map(estimates.map(([key, estimate]) => [key, { estimate }]));
  }

  start(key: string, now: number): void {
    const spec = this.pending.get(key);
    if (!spec) return;
    spec.startedAt = now;
    this.firstStartAt ??= now;
  }

  finish(key: string): void {
    const spec = this.pending.get(key);
    if (spec?.startedAt !== undefined) this.done += spec.estimate + OVERHEAD_SECONDS;
    this.pending.delete(key);
  }

  seconds(now: number): number | undefined {
    let [done, left, longest] = [this.done, 0, 0];
    for (const { estimate, startedAt = now } of this.pending.values()) {
      const spent = Math.min(now - startedAt, estimate);
      done += spent;
      left += estimate + OVERHEAD_SECONDS - spent;
      longest = Math.max(longest, estimate - spent);
    }
    if (this.firstStartAt === undefined || left === 0 || this.done < TELLING_SHARE * left) return undefined;
    return Math.max(longest, (left * (now - this.firstStartAt)) / done);
  }
}
