import type { CaseResult, HostSummary, Notice, PlannedCase, Run, RunHeader, Target } from "./results.js";

export type RunEvent =
  /** `estimates` are the usual seconds of the planned cases, in their order. */
  | { type: "run-started"; header: RunHeader; targets: Target[]; planned: PlannedCase[]; estimates?: number[] }
  | { type: "host-known"; host: HostSummary }
  /** More is known of a target: its image, its surface. Fields merge into the target of the same id. */
  | { type: "target-updated"; target: Pick<Target, "id"> & Partial<Target> }
  /** Steps are not planned ahead: they first appear here. */
  | { type: "case-started"; case: PlannedCase; lane?: string }
  /** What a lane, or with no lane the run itself, is waiting for now. */
  | { type: "activity"; lane?: string; text: string }
  /** A later result of the same case replaces the earlier one. */
  | { type: "case-finished"; result: CaseResult }
  | { type: "marked-pods"; pods: Run["markedPods"] }
  | { type: "notice"; notice: Notice }
  | { type: "run-finished"; finishedAt: string; interruptedBy?: Run["interruptedBy"] };

export type Emit = (event: RunEvent) => void;
