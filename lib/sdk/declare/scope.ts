import type { AskedFor } from "../../kubelet/crashes.js";
import type { Plot, WaitRecord } from "../../model/results.js";
import { type SpecClock } from "../waits/spec-clock.js";

/** What belongs to one execution of one spec: its signal, what it recorded, and what must be undone after it. */
export class SpecScope {
  readonly signal: AbortSignal;
  readonly clock: SpecClock;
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
  readonly kills: AskedFor["kills"] = [];
  /** Whether the spec has a folder on the node. */
  hasScratch = false;
  private readonly startedAt: number = Date.now();

  constructor(signal: AbortSignal, clock: SpecClock, showActivity: (text: string) => void) {
    this.signal = signal;
    this.clock = clock;
    this.showActivity = showActivity;
  }

  elapsedSeconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }
}
