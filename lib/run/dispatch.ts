import { canonicalJson } from "../base/text.js";
import { layerSettings, type KubeletSettings } from "../kubelet/settings.js";
import type { CaseResult, Problem } from "../model/results.js";
import { hasBailed, type RunContext } from "./context.js";
import { bugsThatMustFail, relabel, type KnownBug } from "./known-bugs.js";
import { Lane } from "./lane.js";
import type { Attachment, Job, JobResult } from "./lane/protocol.js";
import type { PlannedSpec } from "./plan.js";
import { Queue, type Queued } from "./queue.js";
import type { SpareProcesses } from "./spare-processes.js";
import { overriddenFields } from "./user-settings.js";

/** The kubelet's own clocks are about this much slower than the fast ones. */
const REAL_TIME_FACTOR = 10;
const SURFACE = { estimate: 25, timeout: 180 };

/** A spec to run or, without one, the recording of the kubelet's surface. */
interface Work extends Queued {
  spec?: PlannedSpec;
  settings: KubeletSettings;
  earlierAttempts: NonNullable<CaseResult["earlierAttempts"]>;
  brokeNodes: number;
}

export interface Assignment {
  target: string;
  specs: PlannedSpec[];
  recordSurface: boolean;
  knownBugs: KnownBug[];
  /** What the kubelet runs with, under each spec's own settings. */
  baseSettings: KubeletSettings;
  attachments: Attachment[];
  processes: SpareProcesses;
}

/** Runs specs on the lanes of one cluster until each has an outcome, or the run stops. */
export class Dispatch {
  private readonly context: RunContext;
  private readonly assignment: Assignment;
  private readonly queue: Queue<Work>;
  private readonly tickets: Work[] = [];
  private readonly lateErrors: Map<number, Problem> = new Map();

  constructor(context: RunContext, assignment: Assignment) {
    this.context = context;
    this.assignment = assignment;
    const specs = [...assignment.specs, ...(assignment.recordSurface ? [undefined] : [])];
    this.queue = new Queue(specs.map((spec) => this.workOf(spec)));
  }

  async run(): Promise<void> {
    const { ledger, signal } = this.context;
    const lanes = this.assignment.attachments.map((attachment, index) => this.laneOf(attachment, index));
    try {
      await Promise.all(lanes.map((lane) => this.serve(lane)));
    } finally {
      lanes.forEach((lane) => lane.stop());
    }
    for (const [ticket, problem] of this.lateErrors) {
      const { spec } = this.tickets[ticket] ?? {};
      const result = spec && ledger.resultOf(spec);
      if (result?.outcome === "passed" || result?.outcome === "flaky")
        ledger.settle(spec as PlannedSpec, { ...result, outcome: "error", problem });
    }
    if (signal.aborted || hasBailed(this.context)) return;
    const message = `not run, because no node was left to run it on: ${lanes.find(({ trouble }) => trouble)?.trouble}`;
    ledger.settleRest(this.assignment.specs, { outcome: "error", problem: { message } });
  }

  private workOf(spec: PlannedSpec | undefined): Work {
    const settings = layerSettings(this.assignment.baseSettings, spec?.requirements.settings ?? {});
    const { estimate, alone } = spec?.requirements ?? { ...SURFACE, alone: false };
    return { spec, settings, key: canonicalJson(settings), estimate, alone, earlierAttempts: [], brokeNodes: 0 };
  }

  private laneOf(attachment: Attachment, index: number): Lane {
    const { engine, signal, emit, warn } = this.context;
    const name = `lane ${index + 1}`;
    return new Lane(name, attachment, {
      engine,
      signal,
      processes: this.assignment.processes,
      onActivity: (text) => emit({ type: "activity", lane: name, text }),
      onLateError: (ticket, problem) => this.lateErrors.set(ticket, this.lateErrors.get(ticket) ?? problem),
      onRepair: (reason) => warn(`restarting the node of ${name}: ${reason}`),
    });
  }

  private async serve(lane: Lane): Promise<void> {
    let key: string | undefined;
    while (await lane.ready()) {
      if (hasBailed(this.context)) break;
      const work = await this.queue.take(key);
      if (!work) return;
      key = work.key;
      const stopped = this.context.signal.aborted || hasBailed(this.context);
      this.queue.release(work, { again: !stopped && (await this.attempt(lane, work)) });
    }
    if (this.context.signal.aborted || hasBailed(this.context)) this.queue.drain();
  }

  /** Returns whether the work must be done again. */
  private async attempt(lane: Lane, work: Work): Promise<boolean> {
    const { spec } = work;
    const began = new Date();
    let again: boolean | undefined;
    const conclude = ({ surface, ...result }: JobResult): void => {
      const timing = {
        lane: lane.name,
        startedAt: began.toISOString(),
        seconds: (Date.now() - began.getTime()) / 1000,
      };
      again = spec ? this.conclude(work, spec, { ...spec.case, ...timing, ...result }) : false;
      if (surface) this.context.emit({ type: "target-updated", target: { id: this.assignment.target, surface } });
      else if (!spec && !this.context.signal.aborted)
        this.context.warn(`the kubelet's surface was not recorded: ${result.problem?.message}`);
    };
    if (spec) this.context.emit({ type: "case-started", case: spec.case, lane: lane.name });
    await lane.run(this.jobOf(work), conclude);
    // Work that never began gets one more node, in case the first was at fault.
    if (again === undefined && ++work.brokeNodes > 1) {
      conclude({ outcome: "error", problem: { message: `its node could not be set up: ${lane.trouble}` } });
    }
    return again ?? true;
  }

  private jobOf(work: Work): Job {
    const { spec, settings, earlierAttempts } = work;
    const { realTime, timeoutScale } = this.context.options;
    const attempt = earlierAttempts.length > 0 ? `-attempt-${earlierAttempts.length + 1}` : "";
    return {
      ticket: this.tickets.push(work) - 1,
      title: spec?.declared.title,
      settings,
      needs: spec?.requirements.needs ?? {},
      timeoutSeconds: (spec?.requirements ?? SURFACE).timeout * timeoutScale * (realTime ? REAL_TIME_FACTOR : 1),
      evidencePath: `artifacts/${this.assignment.target}/${spec?.case.id ?? "surface"}${attempt}`,
    };
  }

  private conclude({ earlierAttempts }: Work, spec: PlannedSpec, observed: CaseResult): boolean {
    const { options, ledger, signal, userFields, warn } = this.context;
    const knownBugs = options.kubelet ? [] : this.assignment.knownBugs;
    const result = relabel(observed, spec.declared.title, knownBugs);
    const { outcome, problem } = result;
    if (
      (outcome === "failed" || outcome === "error") &&
      problem &&
      earlierAttempts.length < options.retries &&
      !signal.aborted
    ) {
      earlierAttempts.push({ outcome, problem });
      return true;
    }
    for (const { link } of outcome === "passed" ? bugsThatMustFail(knownBugs, spec.declared.title) : []) {
      warn(`the known bug ${link} is stale: "${spec.case.title}" passed on ${spec.case.target}`);
    }
    const overridden = overriddenFields(userFields, spec.requirements.settings.kubelet ?? {});
    if (overridden.length > 0)
      result.notes = [`The spec overrides your ${overridden.join(", ")}.`, ...(result.notes ?? [])];
    const retried = earlierAttempts.length > 0;
    ledger.settle(spec, {
      ...result,
      ...(retried && { earlierAttempts, outcome: outcome === "passed" ? "flaky" : outcome }),
    });
    return false;
  }
}
