import pRetry from "p-retry";
import { pace } from "./pace.js";

export interface PollOptions {
  /** In seconds, which the pace stretches. */
  patience: number;
  /** The longest pause between two attempts. */
  intervalMs?: number;
  signal?: AbortSignal;
  /** Whether an attempt's error only means "not yet". By default every error does. */
  isPending?: (error: Error) => boolean;
}

/** Repeats an attempt until it returns. At the deadline it throws the last attempt's error. */
export function poll<T>(attempt: () => T | Promise<T>, options: PollOptions): Promise<T> {
  const { patience, signal, isPending = () => true } = options;
  const intervalMs = (options.intervalMs ?? 500) * pace.slowdown;
  return pRetry(attempt, {
    retries: Infinity,
    maxRetryTime: pace.ms(patience),
    minTimeout: Math.min(100, intervalMs),
    maxTimeout: intervalMs,
    factor: 1.5,
    signal,
    shouldRetry: ({ error }) => isPending(error),
  });
}
