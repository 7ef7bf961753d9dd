import { explain, InterruptError, KubeletError } from "../base/errors.js";
import { redact } from "../base/redact.js";
import type { Emit } from "../model/events.js";
import type { CaseResult, PlannedCase } from "../model/results.js";

export interface Step {
  id: string;
  target: string;
  title: string;
  /** Gathers evidence after a failure, and returns its paths. */
  evidence?: () => Promise<string[]>;
}

function caseOf({ id, target, title }: Step): PlannedCase {
  return { kind: "step", id, target, suite: "Cluster", title: `Cluster ${title}` };
}

export function reportStepError(emit: Emit, step: Step, error: unknown, details: Partial<CaseResult> = {}): void {
  const outcome = error instanceof KubeletError ? "failed" : "error";
  const problem = { message: redact(explain(error)) };
  emit({ type: "case-finished", result: { ...caseOf(step), seconds: 0, outcome, problem, ...details } });
}

/** Reports a step of the harness as a test case, so that a failed boot is never an empty report. It rethrows. */
export async function runStep<T>(emit: Emit, step: Step, work: () => Promise<T>): Promise<T> {
  const began = new Date();
  const timing = (): { startedAt: string; seconds: number } => ({
    startedAt: began.toISOString(),
    seconds: (Date.now() - began.getTime()) / 1000,
  });
  emit({ type: "case-started", case: caseOf(step) });
  try {
    const value = await work();
    emit({ type: "case-finished", result: { ...caseOf(step), ...timing(), outcome: "passed" } });
    return value;
  } catch (error) {
    const details = { ...timing(), artifacts: error instanceof InterruptError ? undefined : await step.evidence?.() };
    reportStepError(emit, step, error, details);
    throw error;
  }
}
