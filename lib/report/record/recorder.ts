import type { RunEvent } from "../../model/events.js";
import type { CaseResult, PlannedCase, Run } from "../../model/results.js";

export const UNFINISHED = "did not finish: the run was killed, or is still going";

export function caseKey({ target, id }: PlannedCase): string {
  return JSON.stringify([target, id]);
}

/** Folds events into a run. Until its result arrives a case stands as an error, so a killed run never looks green. */
export class Recorder {
  private readonly cases = new Map<string, CaseResult>();
  private readonly run: Omit<Run, "cases"> = {
    id: "",
    command: "run",
    args: [],
    startedAt: new Date().toISOString(),
    planHash: "",
    strict: false,
    targets: [],
    notices: [],
  };

  observe(event: RunEvent): void {
    switch (event.type) {
      case "run-started":
        Object.assign(this.run, event.header, { targets: event.targets });
        return event.planned.forEach((planned) => this.expect(planned));
      case "host-known":
        this.run.host = event.host;
        return;
      case "target-updated":
        this.run.targets = this.run.targets.map((target) =>
          target.id === event.target.id ? { ...target, ...event.target } : target,
        );
        return;
      case "case-started":
        return this.expect(event.case, { lane: event.lane, startedAt: new Date().toISOString() });
      case "case-finished":
        this.cases.set(caseKey(event.result), event.result);
        return;
      case "marked-pods":
        this.run.markedPods = { ...this.run.markedPods, ...event.pods };
        return;
      case "notice":
        this.run.notices.push(event.notice);
        return;
      case "run-finished":
        Object.assign(this.run, { finishedAt: event.finishedAt, interruptedBy: event.interruptedBy });
        return;
    }
  }

  get targets(): Run["targets"] {
    return this.run.targets;
  }

  snapshot(): Run {
    return { ...this.run, notices: [...this.run.notices], cases: [...this.cases.values()] };
  }

  private expect({ kind, id, target, suite, title, labels }: PlannedCase, start: Partial<CaseResult> = {}): void {
    const planned = { kind, id, target, suite, title, labels };
    const earlier = this.cases.get(caseKey(planned));
    // While a failed case is tried again, its failure stands.
    if (earlier?.outcome === "failed") return;
    this.cases.set(caseKey(planned), {
      ...planned,
      outcome: "error",
      problem: { message: UNFINISHED },
      seconds: 0,
      ...start,
    });
  }
}
