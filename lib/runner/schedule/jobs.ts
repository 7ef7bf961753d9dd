// What the scheduling step sees, and what it may decide. Times are in seconds.
import type { Pressure } from "./admission.js";

export interface BootJob {
  type: "boot";
  cluster: ClusterState;
}

interface OnANode {
  cluster: ClusterState;
  /** Whether it needs a node to itself. */
  place: "own" | "shared";
  /** Jobs with equal keys share a restart of the kubelet. */
  key: string;
  estimate: number;
  /** Its attempts on a starved node, and since when it has waited for a calm one. */
  starved?: { attempts: number; since: number };
}

export type JobKind =
  /** After one that is disruptive, the kubelet is restarted whatever comes next. */
  | { type: "spec"; alone: boolean; early: boolean; isDisruptive: boolean }
  | { type: "surface" }
  /** A replay counts how many its finding has had before it. */
  | { type: "scenario"; replay?: number };

export type NodeJob = OnANode & JobKind;
export type Job = BootJob | NodeJob;

export interface NodeState {
  name: string;
  /** A node is `changing` while it is lent or reclaimed. A shared one that is `failing` is reclaimed to repair it. */
  role: "own" | "shared" | "changing" | "failing" | "broken";
  running: NodeJob[];
  /** Of the settings that its kubelet has. */
  key?: string;
  /** For how long it has stood still by now, if it does. */
  silentSeconds: number;
  /** When it was last seen to be calm. */
  calmAt: number;
}

export interface ClusterState {
  phase: "planned" | "booting" | "up";
  /** The nodes that it takes of the host's room. */
  size: number;
  /** A small cluster mostly waits, so it may run beside another. */
  isSmall: boolean;
  /** The most jobs that run at once, in all and on a shared node. */
  lanes: number;
  lanesOnANode: number;
  /** How many nodes are shared while other jobs wait for a node of their own. */
  sharedNodes: number;
  nodes: NodeState[];
}

export interface Situation {
  now: number;
  waiting: Job[];
  /** Those that are booting or up. */
  clusters: ClusterState[];
  /** How many nodes the host can hold at once. One cluster always may. */
  roomForNodes: number;
  pressure: Pressure;
  /** When each of the latest steps was taken. */
  admittedAt: number[];
  /** For how long a job waits for a calm that does not come. */
  calmPatience: number;
}

export type Step =
  | { do: "boot"; job: BootJob }
  | { do: "start"; job: NodeJob; node: NodeState }
  | { do: "lend" | "reclaim"; cluster: ClusterState; node: NodeState }
  | { do: "give up"; job: NodeJob; forLackOf: "nodes" | "calm" };
