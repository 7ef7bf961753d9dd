import { messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { redact } from "../../base/redact.js";
import type { Problem } from "../../model/results.js";
import type { FromLane, Job, JobResult, LaneSetup } from "../lane-child/protocol.js";
import { SilenceError } from "./lane-process.js";
import type { LaneChannel, ProcessPool } from "./process-pool.js";

/** Bounds a lane's own work between two messages, every step of which has a shorter deadline. */
const HOUSEKEEPING_SECONDS = 400;
/** After a spec's deadline, for draining it and collecting evidence. */
const AFTERMATH_SECONDS = 40;
const MOST_NODE_RESTARTS = 2;
const MOST_FAILED_STARTS = 2;
const MOST_EXCUSES = 3;
const AWAITED = ["began", "waits-on", "provisional", "result", "idle", "broken"] satisfies FromLane["type"][];
const STALL_LOOK_MS = 250;

export interface LaneHost {
  signal: AbortSignal;
  processes: ProcessPool;
  onActivity: (text: string) => void;
  onLateError: (ticket: number, problem: Problem) => void;
  onPodStarted: (seconds: number) => void;
  /** For how long the node has stood still so far. */
  lostSeconds: () => number;
  /** Whether the node was starved just now, and has since become calm. */
  outwait: () => Promise<boolean>;
  /** Restarts the node, which broke for this reason. Only a lane that has its node to itself may. */
  repair?: (reason: string) => Promise<void>;
}

/** Runs specs on one node, one at a time, in a child process. Either is replaced when it breaks. */
export class Lane {
  readonly name: string;
  /** Why the lane last broke. */
  trouble: string | undefined;
  private readonly setup: LaneSetup;
  private readonly host: LaneHost;
  private channel: LaneChannel | undefined;
  private nodeIsBroken = false;
  private nodeRestarts = 0;
  private failedStarts = 0;
  private excuses = 0;

  constructor(name: string, setup: LaneSetup, host: LaneHost) {
    this.name = name;
    this.setup = setup;
    this.host = host;
  }

  /** Readies the lane for a job, and returns false when it is beyond repair. */
  async ready(): Promise<boolean> {
    while (!this.channel && !this.host.signal.aborted) {
      if (this.nodeIsBroken && this.excuses < MOST_EXCUSES && (await this.host.outwait())) this.excuses++;
      else if (this.nodeIsBroken && !(await this.restartNode())) return false;
      if (this.failedStarts >= MOST_FAILED_STARTS) return false;
      // A process that does not load or that ends is the fault of the spec files. It reports a broken node itself.
      await this.start().catch((error: unknown) => {
        this.failedStarts++;
        this.abandon(messageOf(error), false);
      });
    }
    return !this.host.signal.aborted;
  }

  /** Returns once the node is clean again. `onResult` is not called if the node broke before the job began. */
  async run(job: Job, onResult: (result: JobResult, endedAt: number) => void): Promise<void> {
    const { channel: child } = this;
    if (!child) return;
    const { signal } = this.host;
    let seconds = HOUSEKEEPING_SECONDS;
    let allowed: number | undefined;
    let provisional: JobResult | undefined;
    let endedAt: number | undefined;
    let answered = false;
    const answer = (result: JobResult): void => {
      if (answered) return;
      answered = true;
      const printed = child.process.takeOutput();
      onResult({ ...result, notes: [...(result.notes ?? []), ...(printed ? [printed] : [])] }, endedAt ?? Date.now());
    };
    child.send({ type: "job", job });
    const stalls = this.reportStalls(child);
    try {
      for (;;) {
        const message = await child.next(AWAITED, seconds, signal);
        if (message.type === "waits-on") continue;
        allowed = message.type === "began" ? message.seconds : undefined;
        seconds = allowed === undefined ? HOUSEKEEPING_SECONDS : allowed + AFTERMATH_SECONDS;
        if (message.type === "provisional") [provisional, endedAt] = [message.result, Date.now()];
        if (message.type === "result") answer(message.result);
        if (message.type === "broken") this.abandon(message.reason, true);
        if (message.type === "idle" && message.tainted) this.stop(true);
        if (message.type === "broken" || message.type === "idle") return provisional && answer(provisional);
      }
    } catch (error) {
      const message =
        allowed !== undefined && error instanceof SilenceError
          ? `the spec did not end within its ${pace.seconds(allowed)} s, and blocks its process, as an endless loop does`
          : redact(messageOf(error));
      this.abandon(message, false);
      // An interruption takes nothing from a spec that has ended, but a process that ends by itself takes a pass.
      answer(
        provisional && (signal.aborted || provisional.outcome === "failed")
          ? provisional
          : { outcome: "error", problem: { message } },
      );
    } finally {
      clearInterval(stalls);
    }
  }

  forgetRestarts(): void {
    this.nodeRestarts = 0;
  }

  stop(isSpoilt = false): void {
    this.channel?.close({ isSpoilt });
    this.channel = undefined;
  }

  private reportStalls(child: LaneChannel): NodeJS.Timeout {
    let reported = this.host.lostSeconds();
    return setInterval(() => {
      const seconds = this.host.lostSeconds() - reported;
      if (seconds <= 0) return;
      reported += seconds;
      child.send({ type: "stalled", seconds });
    }, STALL_LOOK_MS);
  }

  private abandon(reason: string, nodeIsBroken: boolean): void {
    this.trouble = redact(reason);
    this.nodeIsBroken = nodeIsBroken;
    this.stop(!nodeIsBroken);
  }

  private async start(): Promise<void> {
    const { signal, processes, onActivity, onLateError, onPodStarted } = this.host;
    const child = (this.channel = processes.take());
    child.overhear((message) => {
      if (message.type === "activity") onActivity(message.text);
      if (message.type === "pod-started") onPodStarted(message.seconds);
      if (message.type === "late-error") onLateError(message.ticket, message.problem);
    });
    await child.process.loaded(signal);
    if (child.process.hasEnded) throw child.process.ending();
    child.send({ type: "attach", setup: this.setup });
    const answer = await child.next(["idle", "broken"], HOUSEKEEPING_SECONDS, signal);
    if (answer.type === "broken") this.abandon(answer.reason, true);
    else this.nodeIsBroken = false;
  }

  private async restartNode(): Promise<boolean> {
    const { repair } = this.host;
    if (!repair || this.nodeRestarts++ >= MOST_NODE_RESTARTS) return false;
    try {
      await repair(this.trouble ?? "");
      this.nodeIsBroken = false;
      return true;
    } catch (error) {
      this.trouble = redact(messageOf(error));
      return false;
    }
  }
}
