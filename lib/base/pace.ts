// The one owner of deadlines. Code states its patience in seconds on an ordinary host, and this says what that is today.

export interface PaceSettings {
  timeoutScale: number;
  /** A breakpoint may hold a lane for hours, although the host is not slow. */
  isDebugging?: boolean;
}

/** Node fires a longer timer at once. */
const LONGEST_SECONDS = 2_000_000;

/** A process runs one command, so it has one pace. A lane's process is given its parent's. */
class Pace {
  settings: PaceSettings = { timeoutScale: 1 };

  /** For how many seconds to wait for what takes at most `patience` on an ordinary host. */
  seconds(patience: number): number {
    const { timeoutScale, isDebugging } = this.settings;
    return Math.min(LONGEST_SECONDS, isDebugging ? Infinity : Number((patience * timeoutScale).toPrecision(6)));
  }

  ms(patience: number): number {
    return this.seconds(patience) * 1000;
  }

  signal(patience: number): AbortSignal {
    return AbortSignal.timeout(Math.ceil(this.ms(patience)));
  }

  /** A patience that a scale below 1 leaves as it is, for the host's own tools. */
  unhurried(patience: number): number {
    return patience / Math.min(1, this.settings.timeoutScale);
  }

  /** How many times less often to sample and to poll. At the full rate, that alone would keep a slow host busy. */
  get slowdown(): number {
    return Math.max(1, Math.floor(Math.sqrt(this.settings.timeoutScale)));
  }
}

// A spec in a CommonJS project loads a second copy of this package.
const holder = globalThis as Record<symbol, Pace | undefined>;
export const pace: Pace = (holder[Symbol.for("nodeproof.pace")] ??= new Pace());
