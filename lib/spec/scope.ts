import type { Plot, WaitRecord } from "../model/results.js";

export interface Pace {
  realTime: boolean;
  timeoutScale: number;
}

/** What belongs to one execution of one spec: its signal, what it recorded, and what must be undone after it. */
export class SpecScope {
  readonly signal: AbortSignal;
  readonly pace: Pace;
  readonly showActivity: (text: string) => void;
  readonly waits: WaitRecord[] = [];
  readonly openWaits: Set<WaitRecord> = new Set();
  readonly notes: string[] = [];
  readonly plots: Plot[] = [];
  readonly undo: (() => unknown)[] = [];
  /** Each pod that was created, with the name of its folder on the node. */
  readonly podUids: Set<string> = new Set();
  /** Whether the kubelet was restarted or reconfigured, so that the next spec needs a fresh one. */
  touchedKubelet = false;
  private readonly startedAt: number = Date.now();

  constructor(signal: AbortSignal, pace: Pace, showActivity: (text: string) => void) {
    this.signal = signal;
    this.pace = pace;
    this.showActivity = showActivity;
  }

  elapsedSeconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }
}
