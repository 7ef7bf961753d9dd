import type { DriverHistory } from "../../invariants/drivers/history.js";
import type { ApplyOptions } from "../../kubelet/control.js";
import type { AskedFor } from "../../kubelet/crashes.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Measure } from "../../model/cost.js";
import type { Plot, WaitRecord } from "../../model/results.js";
import type { Takeover } from "../../model/sides.js";
import { PodPremises } from "../premises/pod-premises.js";
import { type SpecClock } from "../waits/spec-clock.js";

/** A relay through which the kubelet goes, whatever other settings the spec gives it. */
export interface Detour {
  settings: KubeletSettings;
  /** Listens again, after a reboot of the node. */
  reopen: () => Promise<void>;
  /** Whether the kubelet is cut off from the API server just now. */
  isCutOff?: () => boolean;
}

/** A deferred step. One that waits for the kubelet may ask for more patience than the others get. */
export type Undo = (() => unknown) & { seconds?: number };

/** What a lane needs of a spec's driver, to judge its calls and to keep them as evidence. */
export interface RecordedDriver {
  name: string;
  hasProgram: boolean;
  history(): DriverHistory;
  log(): string;
}

/** What belongs to one execution of one spec: its signal, what it recorded, and what must be undone after it. */
export class SpecScope {
  readonly signal: AbortSignal;
  readonly clock: SpecClock;
  readonly showActivity: (text: string) => void;
  readonly waits: WaitRecord[] = [];
  readonly openWaits: Set<WaitRecord> = new Set();
  readonly notes: string[] = [];
  readonly plots: Plot[] = [];
  readonly measures: Measure[] = [];
  readonly takeovers: Takeover[] = [];
  readonly undo: Undo[] = [];
  readonly drivers: RecordedDriver[] = [];
  /** Each pod that was created, with the name of its folder on the node. */
  readonly podUids: Set<string> = new Set();
  readonly premises: PodPremises = new PodPremises();
  /** Whether the kubelet was restarted or reconfigured, so that the next spec needs a fresh one. */
  touchedKubelet = false;
  /** The spec's last call of `reconfigure`. */
  reconfigured: { settings: KubeletSettings; options?: ApplyOptions } = { settings: {} };
  /** Whether that call is under way, so that it is the harness that reads /configz, and not the spec. */
  isReconfiguring = false;
  /** What the kubelet gets of the settings that the spec gives it. A mutant withholds one. */
  alterSettings: (asked: KubeletSettings) => KubeletSettings = (asked) => asked;
  /** The relay through which a mutant alters the kubelet's requests. It gives way to one of the spec's, which does so too. */
  mutantRelay: { receive?: (method: string, message: Buffer) => Buffer; close?: () => Promise<void> } = {};
  /** By the function that opened each. */
  readonly detours: Map<string, Detour> = new Map();
  /** What its relays have recorded, by the name of its file in the evidence. */
  readonly callLogs: Record<string, () => string> = {};
  /** Whether the node remembers a Node object that is to be put back. */
  touchedNode = false;
  readonly kills: AskedFor["kills"] = [];
  /** Whether the spec has a folder on the node. */
  hasScratch = false;
  private readonly startedAt: number = Date.now();

  constructor(signal: AbortSignal, clock: SpecClock, showActivity: (text: string) => void) {
    this.signal = signal;
    this.clock = clock;
    this.showActivity = showActivity;
  }

  /** Whether a relay keeps the kubelet from the API server, so that it cannot be awaited through that. */
  isCutOff(): boolean {
    return [...this.detours.values()].some(({ isCutOff }) => isCutOff?.());
  }

  elapsedSeconds(): number {
    return (Date.now() - this.startedAt) / 1000;
  }
}
