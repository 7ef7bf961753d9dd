import { explain, InterruptError, KubeletError } from "../base/errors.js";
import type { Steps, Teardown } from "../providers/life.js";
import type { EvidenceFolder } from "../base/evidence-folder.js";
import { redact } from "../base/redact.js";
import type { Emit } from "../model/events.js";
import type { CaseResult, PlannedCase } from "../model/results.js";

interface Step {
  id: string;
  target: string;
  title: string;
}

const reported: WeakSet<object> = new WeakSet();

function caseOf({ id, target, title }: Step): PlannedCase {
  return { kind: "step", id, target, suite: "Cluster", title: `Cluster ${title}` };
}

function reportError(emit: Emit, step: Step, error: unknown, details: Partial<CaseResult> = {}): void {
  if (error instanceof Error) reported.add(error);
  const outcome = error instanceof KubeletError ? "failed" : "error";
  const problem = { message: redact(explain(error)) };
  emit({ type: "case-finished", result: { ...caseOf(step), seconds: 0, outcome, problem, ...details } });
}

export function reportUnlessReported(emit: Emit, step: Step, error: unknown): void {
  if (!(error instanceof Error && reported.has(error))) reportError(emit, step, error);
}

/** The ordered steps that give one target a cluster, and their teardowns, which run in the reverse order. */
export class LifeCycle implements Steps {
  evidence: Steps["evidence"];
  /** Does the work of each step, and may do it again. */
  shield = <T>(work: () => Promise<T>): Promise<T> => work();
  private readonly session: { emit: Emit; reportFolder: string };
  private readonly target: string;
  private readonly number: number;
  private readonly teardowns: Teardown[] = [];

  /** `number` counts a target's clusters, from 1. */
  constructor(session: LifeCycle["session"], target: string, number = 1) {
    this.session = session;
    this.target = target;
    this.number = number;
  }

  /** Runs the steps, and then every teardown. One that fails has been reported, and hides no earlier error. */
  async run<T>(steps: (life: LifeCycle) => Promise<T>): Promise<T> {
    let hasFailed = true;
    try {
      const value = await steps(this);
      hasFailed = false;
      return value;
    } finally {
      for (let teardown = this.teardowns.pop(); teardown; teardown = this.teardowns.pop()) {
        try {
          await teardown({ hasFailed });
        } catch (error) {
          reportUnlessReported(this.session.emit, this.named("teardown", "is cleaned up"), error);
        }
      }
    }
  }

  onEnd(teardown: Teardown): void {
    this.teardowns.push(teardown);
  }

  /** Reports a step as a test case, so that a failed boot is never an empty report. It rethrows. */
  async step<T>(id: string, title: string, work: () => Promise<T>): Promise<T> {
    const { emit } = this.session;
    const step = this.named(id, title);
    const began = new Date();
    const timing = (): { startedAt: string; seconds: number } => ({
      startedAt: began.toISOString(),
      seconds: (Date.now() - began.getTime()) / 1000,
    });
    emit({ type: "case-started", case: caseOf(step) });
    try {
      const value = await this.shield(work);
      emit({ type: "case-finished", result: { ...caseOf(step), ...timing(), outcome: "passed" } });
      return value;
    } catch (error) {
      const details = timing();
      const artifacts = error instanceof InterruptError ? undefined : await this.evidence?.(this.folder(step.id));
      reportError(emit, step, error, { ...details, artifacts });
      throw error;
    }
  }

  folder(name: string): EvidenceFolder {
    return { reportFolder: this.session.reportFolder, path: `artifacts/${this.target}/${name}` };
  }

  private named(id: string, title: string): Step {
    const { target, number } = this;
    return number === 1
      ? { id, target, title }
      : { id: `${id}-${number}`, target, title: `${title} (cluster ${number})` };
  }
}
