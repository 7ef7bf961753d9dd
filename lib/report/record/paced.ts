const MIN_PAUSE_MS = 500;
/** Pausing for a multiple of the last write's time bounds writing's share of a run, however many results it has. */
const PAUSE_FACTOR = 60;

/** Runs a write soon after each request, one at a time, and folds the requests that arrive meanwhile into one. */
export class PacedWriter {
  private wanted = false;
  private busy = false;
  private closed = false;
  private current: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly write: () => Promise<void>) {}

  request(): void {
    this.wanted = true;
    if (!this.busy) this.writeAfter(0);
  }

  /** Writes one last time. Only this write's failure is thrown: it makes good any earlier one. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.current;
    await this.write();
  }

  private writeAfter(pauseMs: number): void {
    if (this.closed) return;
    this.busy = true;
    this.timer = setTimeout(() => void (this.current = this.writeIfWanted()), pauseMs).unref();
  }

  private async writeIfWanted(): Promise<void> {
    this.busy = this.wanted;
    if (!this.wanted) return;
    this.wanted = false;
    const start = performance.now();
    await this.write().catch(() => (this.wanted = true));
    this.writeAfter(Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * (performance.now() - start)));
  }
}
