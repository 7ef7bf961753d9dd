import { canonicalJson } from "../../base/text.js";
import { overriddenFields } from "../../config/user-settings.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { Access } from "../../model/access.js";
import type { CaseResult, Problem } from "../../model/results.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { RunContext } from "../context.js";
import type { Job, JobResult, Task } from "../lane-child/protocol.js";
import type { Lane } from "../lane-host/lane.js";
import type { PlannedSpec } from "../plan/plan.js";
import { Attempts } from "./attempts.js";
import { BugRules, bugsThatMustFail, entryFor } from "./known-bugs.js";
import type { Queued } from "./queue.js";

/** The kubelet's own clocks are about this much slower than the fast ones. */
const REAL_TIME_FACTOR = 10;
const SURFACE = { estimate: 25, timeout: 180, alone: false, early: true, needs: {} };

/** A spec to run or, without one, the recording of the kubelet's surface. */
export interface Work extends Queued {
  spec?: PlannedSpec;
  access: Access;
  settings: KubeletSettings;
  attempts: Attempts;
  brokeNodes: number;
}

export interface TargetRules {
  target: string;
  version: KubernetesVersion;
  cgroup: 1 | 2;
  /** What the kubelet runs with, under each spec's own settings. */
  baseSettings: KubeletSettings;
}

/** Makes attempts at the specs of one target on whichever lane it is given, and settles their results. */
export class SpecRunner {
  private readonly context: RunContext;
  private readonly rules: TargetRules;
  private readonly bugs: BugRules;
  private readonly works: Work[] = [];
  /** Which attempt at which work each job was. */
  private readonly tickets: { work: Work; attempt: number }[] = [];
  private readonly lateErrors: Map<number, Problem> = new Map();

  constructor(context: RunContext, rules: TargetRules) {
    this.context = context;
    this.rules = rules;
    this.bugs = new BugRules(context.options, rules);
  }

  add(spec: PlannedSpec | undefined, access: Access): Work {
    const settings = layerSettings(this.rules.baseSettings, spec?.requirements.settings ?? {});
    const { estimate, alone, early } = spec?.requirements ?? SURFACE;
    const { retries, kubelet } = this.context.options;
    const attempts = new Attempts({ retries, excusesKnownBugs: !kubelet });
    const work = {
      spec,
      access,
      settings,
      key: canonicalJson(settings),
      estimate,
      alone,
      early,
      attempts,
      brokeNodes: 0,
    };
    this.works.push(work);
    return work;
  }

  /** Returns whether the work must be done again. */
  async attempt(lane: Lane, work: Work): Promise<boolean> {
    const { spec } = work;
    const { emit, signal, warn } = this.context;
    const began = new Date();
    let again: boolean | undefined;
    const conclude = ({ surface, breaches = [], ...result }: JobResult, endedAt: number = Date.now()): void => {
      const timing = { lane: lane.name, startedAt: began.toISOString(), seconds: (endedAt - began.getTime()) / 1000 };
      again = spec ? this.conclude(work, spec, { ...spec.case, ...timing, ...result }) : false;
      if (spec) for (const breach of breaches) this.context.results.addBreach(spec, breach, this.bugs);
      if (surface) emit({ type: "target-updated", target: { id: this.rules.target, surface } });
      else if (!spec && !signal.aborted) warn(`the kubelet's surface was not recorded: ${result.problem?.message}`);
    };
    if (spec) emit({ type: "case-started", case: spec.case, lane: lane.name });
    await lane.run(this.jobOf(work), conclude);
    // Work that never began gets one more node, in case the first was at fault.
    if (again === undefined && ++work.brokeNodes > 1)
      conclude({ outcome: "error", problem: { message: `its node could not be set up: ${lane.trouble}` } });
    return again ?? true;
  }

  /** Has a lane lend or reclaim its node. Returns the result, unless the node broke. */
  async chore(lane: Lane, type: "lend" | "reclaim"): Promise<JobResult | undefined> {
    const { target, baseSettings } = this.rules;
    let answer: JobResult | undefined;
    const job = { ticket: -1, task: { type }, access: "exclusive", needs: {}, timeoutSeconds: 0 } as const;
    const evidencePath = `artifacts/${target}/shared-node`;
    await lane.run({ ...job, settings: layerSettings(baseSettings), evidencePath }, (result) => (answer = result));
    return answer;
  }

  noteLateError(ticket: number, problem: Problem): void {
    if (!this.lateErrors.has(ticket)) this.lateErrors.set(ticket, problem);
  }

  /** Settles what is still open, once no lane runs. A spec that waited for another attempt has run all the same. */
  finish(): void {
    for (const [ticket, problem] of this.lateErrors) {
      const { work, attempt = 0 } = this.tickets[ticket] ?? {};
      const charged = work?.attempts.all[attempt];
      if (!work || charged?.result.outcome !== "passed") continue;
      charged.result = { ...charged.result, outcome: "error", problem };
      this.settle(work);
    }
    for (const work of this.works) if (work.spec && !this.context.results.resultOf(work.spec)) this.settle(work);
  }

  private jobOf(work: Work): Job {
    const { spec, access, settings, attempts } = work;
    const { realTime } = this.context.options;
    const { needs, timeout } = spec?.requirements ?? SURFACE;
    const attempt = attempts.all.length;
    const suffix = attempt > 0 ? `-attempt-${attempt + 1}` : "";
    const task: Task = spec ? { type: "spec", title: spec.declared.title } : { type: "surface" };
    return {
      ticket: this.tickets.push({ work, attempt }) - 1,
      task,
      access,
      settings,
      needs,
      timeoutSeconds: timeout * (realTime ? REAL_TIME_FACTOR : 1),
      evidencePath: `artifacts/${this.rules.target}/${spec?.case.id ?? "surface"}${suffix}`,
    };
  }

  /** Returns whether the spec needs another attempt. */
  private conclude(work: Work, spec: PlannedSpec, result: CaseResult): boolean {
    const { options, signal, warn } = this.context;
    const { named, all } = this.bugs;
    const { title } = spec.declared;
    work.attempts.all.push({ result, bug: this.bugs.match(result, title) });
    if (work.attempts.wantsAnother() && !signal.aborted) return true;
    // A distribution's kubelet may have the fix under an earlier version's name.
    const expected = options.kubelet || options.existing ? named : all;
    for (const { link } of result.outcome === "passed" ? bugsThatMustFail(expected, title) : [])
      warn(`the known bug ${link} is stale: "${spec.case.title}" passed on ${spec.case.target}`);
    this.settle(work);
    return false;
  }

  private settle({ spec, attempts }: Work): void {
    const result = attempts.result();
    if (!spec || !result) return;
    const overridden = overriddenFields(this.context.userFields, spec.requirements.settings.kubelet ?? {});
    if (overridden.length > 0)
      result.notes = [`The spec overrides your ${overridden.join(", ")}.`, ...(result.notes ?? [])];
    if (result.outcome === "failed") result.knownBugEntry = entryFor(result, spec.declared.title, this.rules.version);
    this.context.results.settle(spec, result);
  }
}
