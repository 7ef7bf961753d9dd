// The frame of every command that writes a report: it begins the run, and ends it however the work does.
import { randomUUID } from "node:crypto";
import { InputError, InterruptError } from "../base/errors.js";
import type { Emit } from "../model/events.js";
import type { PlannedCase, Run, RunHeader, Target } from "../model/results.js";
import type { Reporter } from "../report/record/reporter.js";
import { reportUnlessReported } from "./life-cycle.js";

export interface Session {
  signal: AbortSignal;
  emit: Emit;
  say: (text: string) => void;
  warn: (text: string) => void;
  reportFolder: string;
}

export interface SessionPlan {
  header: Omit<RunHeader, "id" | "startedAt">;
  targets: Target[];
  planned: PlannedCase[];
  estimates?: number[];
  /** The step that is blamed for an error which no step has reported. */
  fallbackStep: { id: string; title: string };
  work: (session: Session) => Promise<void>;
  /** Gives every case that is still open its outcome. It is told what ended the work early, if anything did. */
  conclude: (session: Session, error: unknown) => void;
}

/** Trouble with the host is in the result, not thrown. Bad input is thrown, after the reports have been written. */
export async function runSession(plan: SessionPlan, reporter: Reporter, signal: AbortSignal): Promise<Run> {
  const { emit, folder } = reporter;
  const { header, targets, planned, estimates } = plan;
  const session: Session = {
    signal,
    emit,
    say: (text) => emit({ type: "notice", notice: { level: "info", text } }),
    warn: (text) => emit({ type: "notice", notice: { level: "warning", text } }),
    reportFolder: folder,
  };
  const start = { id: randomUUID(), startedAt: new Date().toISOString() };
  emit({ type: "run-started", header: { ...start, ...header }, targets, planned, estimates });
  await reporter.begun().catch(() => reporter.close());
  const error = await plan.work(session).then(
    () => undefined,
    (thrown: unknown) => thrown,
  );
  if (error && !signal.aborted && !(error instanceof InputError))
    reportUnlessReported(emit, { ...plan.fallbackStep, target: targets[0]?.id ?? "" }, error);
  plan.conclude(session, error);
  const interruptedBy = signal.reason instanceof InterruptError ? signal.reason.signal : undefined;
  emit({ type: "run-finished", finishedAt: new Date().toISOString(), interruptedBy });
  const run = await reporter.close();
  if (error instanceof InputError) throw error;
  return run;
}
