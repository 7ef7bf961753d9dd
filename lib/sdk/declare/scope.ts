import type { Plot, WaitRecord } from "../../model/results.js";
import { type SpecClock } from "../waits/spec-clock.js";

export const CONTROLS_A_UNIT = /\bsystemctl\b.*(stop|start|kill)\b/;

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
  /** Whether the spec has given the node a command that sends signals, which excuses a kubelet that was killed. */
  sentSignals = false;
  /** Whether the spec has a folder on the node. */
  hasScratch = false;
  private readonly startedAt: number = Date.now();

  constructor(signal: AbortSignal, clock: SpecClock, showActivity: (text: string) => void) {
    this.signal = signal;
    this.clock = clock;
    this.showActivity = showActivity;
  }

  /** Is shown each script, file or manifest that the spec has the node run. */
  noticeCommand(...texts: string[]): void {
    this.sentSignals ||= texts.some((text) => /kill/i.test(text));
    this.touchedKubelet ||= this.sentSignals || texts.some((text) => CONTROLS_A_UNIT.test(text));
  }

  elapsedSeconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }
}
