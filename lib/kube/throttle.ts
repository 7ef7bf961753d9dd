import { setTimeout as sleep } from "node:timers/promises";
import { orAbort } from "../base/abort.js";

/** What was not used in this time may be used at once. */
const BURST_SECONDS = 10;

/** Bounds the rate of one process's requests to the sum of its users' shares. With no share it bounds nothing. */
export class Throttle {
  private perSecond = 0;
  /** When the requests so far would all have been sent at the steady rate, in milliseconds. */
  private paidUntil = -Infinity;

  /** Adds to the rate, and returns what takes that back. */
  grant(perSecond: number): () => void {
    let share = perSecond;
    this.perSecond += share;
    return () => void ([this.perSecond, share] = [this.perSecond - share, 0]);
  }

  /** Books one request, and says for how many milliseconds it has to wait. */
  book(now: number): number {
    if (this.perSecond === 0) return 0;
    this.paidUntil = Math.max(this.paidUntil, now - BURST_SECONDS * 1000) + 1000 / this.perSecond;
    return Math.max(0, this.paidUntil - now);
  }

  async turn(signal: AbortSignal): Promise<void> {
    const ms = this.book(performance.now());
    if (ms > 0) await orAbort(sleep(ms), signal);
  }
}
