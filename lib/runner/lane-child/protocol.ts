import type { SeenBreach } from "../../invariants/timeline.js";
import type { PaceSettings } from "../../base/pace.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Access } from "../../model/access.js";
import type { Inputs, Mutation } from "../../model/mutation.js";
import type { CaseResult, Problem, Surface } from "../../model/results.js";
import type { Workload } from "../../model/workload.js";
import type { HostFacts } from "../../providers/host-facts.js";
import type { ClusterAddress } from "../../providers/open.js";
import type { HostNeeds, Requirements } from "../../sdk/declare/requirements.js";
import type { StagedSides } from "../../sdk/handles/sides.js";
import type { Playing, Trial } from "../../sdk/scenario/player.js";

/** The descriptor of a pipe to the process that the parent never writes to, and that closes when the parent ends. */
export const LIFELINE = 4;

/** A spec as its file declares it. */
export interface DeclaredSpec {
  suite: string;
  title: string;
  file: string;
  /** From the outermost describe block to the spec itself. */
  requirements: Requirements[];
}

/** Where a lane runs its specs. */
export interface LaneSetup {
  cluster: ClusterAddress;
  node: string;
  /** The namespace of a lane that has the node to itself. Without one, the lane shares the node. */
  ownNamespace?: string;
  /** Begins the name of each namespace of a spec that shares a node. */
  namespacePrefix: string;
  version: string;
  /** Both are given for a node on which nodeproof has no shell of its own. */
  host?: HostFacts;
  workload?: Workload;
  /** Whether the kubelet keeps its own clocks. */
  realTime: boolean;
  reportFolder: string;
}

export type Task =
  | { type: "spec"; title: string; mutation?: Mutation }
  | { type: "surface" }
  | ({ type: "scenario" } & Playing)
  /** Readies a lane's own node for the lanes that will share it, and cleans it after them. */
  | { type: "lend" }
  | { type: "reclaim" };

export interface Job {
  /** Identifies this execution, to which a late error is charged. */
  ticket: number;
  task: Task;
  access: Access;
  settings: KubeletSettings;
  /** Each with the job's settings. The job begins on the baseline. */
  sides?: StagedSides;
  needs: HostNeeds;
  /** Before the pace stretches it. */
  timeoutSeconds: number;
  evidencePath: string;
}

export type JobResult = Pick<
  CaseResult,
  | "problem"
  | "skippedFor"
  | "waits"
  | "plots"
  | "measures"
  | "notes"
  | "clues"
  | "artifacts"
  | "podStartSeconds"
  | "takeovers"
> & {
  outcome: "passed" | "failed" | "error" | "skipped";
  /** It was skipped because its node was full, perhaps with the pods of other specs. */
  lackedRoom?: boolean;
  surface?: Surface;
  /** Only for matching known bugs, and never stored. A secret of any spec may have blanked a check's own words. */
  unredactedChecks?: Problem["checks"];
  /** Of a spec with a mutation. */
  inputs?: Inputs;
  /** Of the invariants that need only the watch, by any pod of a spec. */
  breaches?: SeenBreach[];
  /** Of a scenario. Its history comes along only with a breach. */
  trial?: Omit<Trial, "history"> & Partial<Trial>;
};

export type ToLane =
  | { type: "attach"; setup: LaneSetup }
  | { type: "job"; job: Job }
  /** The node has stood still for this long, which the spec's clock is not to count. */
  | { type: "stalled"; seconds: number }
  | { type: "detach" };

export type FromLane =
  | { type: "activity"; text: string }
  /** Code of the spec begins, and has this much patience. */
  | { type: "began"; seconds: number }
  /** Answers a stall: the process is alive, and its job will take longer. */
  | { type: "waits-on" }
  | { type: "pod-started"; seconds: number }
  /** The spec's code has ended. This is its result, unless another follows while the node is cleaned. */
  | { type: "provisional"; result: JobResult }
  | { type: "result"; result: JobResult }
  /** The node is clean. After a spec that would not stop, the process is not. */
  | { type: "idle"; tainted: boolean }
  /** The node cannot be used. A job without a result did not begin. */
  | { type: "broken"; reason: string }
  | { type: "late-error"; ticket: number; problem: Problem };

/** A process may serve several lanes, each by its number. */
export type ToProcess =
  /** Load what running specs takes, which listing them does not. It has no answer. */
  { type: "warm-up"; provider: ClusterAddress["provider"]; pace: PaceSettings } | (ToLane & { lane: number });

export type FromProcess =
  | { type: "loaded"; specs: DeclaredSpec[] }
  | { type: "load-failed"; message: string; fix?: string }
  /** A value to keep out of what the parent reports. */
  | { type: "secret"; value: string }
  | (FromLane & { lane: number });
