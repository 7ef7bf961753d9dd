import { canonicalJson } from "../../base/text.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { CaseResult, Problem } from "../../model/results.js";
import { Attempts } from "./attempts.js";
import { hasBailed, type RunContext } from "../context.js";
import { bugsThatMustFail, matchingBug, type KnownBug } from "./known-bugs.js";
import { Lane } from "../lane-host/lane.js";
import type { LaneSetup, Job, JobResult } from "../lane-child/protocol.js";
import type { PlannedSpec } from "../plan/plan.js";
import { Queue, type Queued } from "./queue.js";
import type { SpareProcesses } from "../lane-host/spare-processes.js";
import { overriddenFields } from "../../config/user-settings.js";

/** The kubelet's own clocks are about this much slower than the fast ones. */
const REAL_TIME_FACTOR = 10;
const SURFACE = { estimate: 25, timeout: 180 };

/** A spec to run or, without one, the recording of the kubelet's surface. */
interface Work extends Queued {
  spec?: PlannedSpec;
  settings: KubeletSettings;
  attempts: Attempts;
  brokeNodes: number;
}

export interface Assignment {
  target: string;
  specs: PlannedSpec[];
  recordSurface: boolean;
  knownBugs: KnownBug[];
  /** What the kubelet runs with, under each spec's own settings. */
  baseSettings: KubeletSettings;
  setups: LaneSetup[];
  processes: SpareProcesses;
}

/** Runs specs on the lanes of one cluster until each has an outcome, or the run stops. */
export class Dispatch {
  private readonly context: RunContext;
  private readonly assignment: Assignment;
  private readonly queue: Queue<Work>;
  private readonly works: Work[];
  /** Which attempt at which work each job was. */
  private readonly tickets: { work: Work; attempt: number }[] = [];
  private readonly lateErrors: Map<number, Problem> = new Map();

  constructor(context: RunContext, assignment: Assignment) {
    this.context = context;
    this.assignment = assignment;
    const specs = [...assignment.specs, ...(assignment.recordSurface ? [undefined] : [])];
    this.works = specs.map((spec) => this.workOf(spec));
    this.queue = new Queue(this.works);
  }

  async run(): Promise<void> {
    const { results, signal } = this.context;
    const lanes = this.assignment.setups.map((setup, index) => this.laneOf(setup, index));
    try {
      await Promise.all(lanes.map((lane) => this.serve(lane)));
    } finally {
      lanes.forEach((lane) => lane.stop());
    }
    for (const [ticket, problem] of this.lateErrors) this.chargeLate(ticket, problem);
    // A spec that still waited for another attempt has run all the same.
    for (const work of this.works) if (work.spec && !results.resultOf(work.spec)) this.settle(work);
    if (signal.aborted || hasBailed(this.context)) return;
    const message = `not run, because no node was left to run it on: ${lanes.find(({ trouble }) => trouble)?.trouble}`;
    results.settleRest(this.assignment.specs, { outcome: "error", problem: { message } });
  }

  private workOf(spec: PlannedSpec | undefined): Work {
    const settings = layerSettings(this.assignment.baseSettings, spec?.requirements.settings ?? {});
    const { estimate, alone } = spec?.requirements ?? { ...SURFACE, alone: false };
    const { retries, kubelet } = this.context.options;
    const attempts = new Attempts({ retries, excusesKnownBugs: !kubelet });
    return { spec, settings, key: canonicalJson(settings), estimate, alone, attempts, brokeNodes: 0 };
  }

  private laneOf(setup: LaneSetup, index: number): Lane {
    const { engine, signal, emit, warn } = this.context;
    const name = `lane ${index + 1}`;
    return new Lane(name, setup, {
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
    const conclude = ({ surface, ...result }: JobResult, endedAt: number = Date.now()): void => {
      const timing = {
        lane: lane.name,
        startedAt: began.toISOString(),
        seconds: (endedAt - began.getTime()) / 1000,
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
    const { spec, settings, attempts } = work;
    const { realTime, timeoutScale } = this.context.options;
    const attempt = attempts.all.length;
    const suffix = attempt > 0 ? `-attempt-${attempt + 1}` : "";
    return {
      ticket: this.tickets.push({ work, attempt }) - 1,
      title: spec?.declared.title,
      settings,
      needs: spec?.requirements.needs ?? {},
      timeoutSeconds: (spec?.requirements ?? SURFACE).timeout * timeoutScale * (realTime ? REAL_TIME_FACTOR : 1),
      evidencePath: `artifacts/${this.assignment.target}/${spec?.case.id ?? "surface"}${suffix}`,
    };
  }

  /** Returns whether the spec needs another attempt. */
  private conclude(work: Work, spec: PlannedSpec, result: CaseResult): boolean {
    const { options, signal, warn } = this.context;
    const { knownBugs } = this.assignment;
    const { title } = spec.declared;
    work.attempts.all.push({ result, bug: matchingBug(result, title, knownBugs) });
    if (work.attempts.wantsAnother() && !signal.aborted) return true;
    for (const { link } of result.outcome === "passed" && !options.kubelet ? bugsThatMustFail(knownBugs, title) : []) {
      warn(`the known bug ${link} is stale: "${spec.case.title}" passed on ${spec.case.target}`);
    }
    this.settle(work);
    return false;
  }

  private chargeLate(ticket: number, problem: Problem): void {
    const { work, attempt = 0 } = this.tickets[ticket] ?? {};
    const charged = work?.attempts.all[attempt];
    if (!work || charged?.result.outcome !== "passed") return;
    charged.result = { ...charged.result, outcome: "error", problem };
    this.settle(work);
  }

  private settle({ spec, attempts }: Work): void {
    const result = attempts.result();
    if (!spec || !result) return;
    const overridden = overriddenFields(this.context.userFields, spec.requirements.settings.kubelet ?? {});
    if (overridden.length > 0)
      result.notes = [`The spec overrides your ${overridden.join(", ")}.`, ...(result.notes ?? [])];
    this.context.results.settle(spec, result);
  }
}
