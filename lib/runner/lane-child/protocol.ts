import type { ClusterAddress } from "../../providers/kind/access.js";
import type { RegistrySource } from "../../providers/kind/registry.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { CaseResult, Problem, Surface } from "../../model/results.js";
import type { HostNeeds, Requirements } from "../../sdk/declare/requirements.js";
import type { Pace } from "../../kubelet/clocks.js";

/** The descriptor of a pipe to the lane that the parent never writes to, and that closes when the parent ends. */
export const LIFELINE = 4;

/** A spec as its file declares it. */
export interface DeclaredSpec {
  suite: string;
  title: string;
  file: string;
  /** From the outermost describe block to the spec itself. */
  requirements: Requirements[];
}

export interface LaneSetup {
  cluster: ClusterAddress;
  node: string;
  controlPlane: string;
  namespace: string;
  version: string;
  registry?: RegistrySource;
  pace: Pace;
  reportFolder: string;
}

export interface Job {
  /** Identifies this execution, to which a late error is charged. */
  ticket: number;
  /** The spec's full title. Without one, the job records the kubelet's surface. */
  title?: string;
  settings: KubeletSettings;
  needs: HostNeeds;
  timeoutSeconds: number;
  evidencePath: string;
}

export type JobResult = Pick<
  CaseResult,
  "problem" | "skippedFor" | "waits" | "plots" | "notes" | "clues" | "artifacts"
> & {
  outcome: "passed" | "failed" | "error" | "skipped";
  surface?: Surface;
};

export type ToLane =
  /** Load what running specs takes, which listing them does not. It has no answer. */
  { type: "warm-up" } | { type: "attach"; setup: LaneSetup } | { type: "job"; job: Job };

export type FromLane =
  | { type: "loaded"; specs: DeclaredSpec[] }
  | { type: "load-failed"; message: string; fix?: string }
  | { type: "activity"; text: string }
  /** A value to keep out of what the parent reports. */
  | { type: "secret"; value: string }
  /** Code of the spec begins, and may take this long. */
  | { type: "began"; seconds: number }
  /** The spec's code has ended. This is its result, unless another follows while the node is cleaned. */
  | { type: "provisional"; result: JobResult }
  | { type: "result"; result: JobResult }
  /** The node is clean. After a spec that would not stop, the process is not. */
  | { type: "idle"; tainted: boolean }
  /** The node cannot be used. A job without a result did not begin. */
  | { type: "broken"; reason: string }
  | { type: "late-error"; ticket: number; problem: Problem };
