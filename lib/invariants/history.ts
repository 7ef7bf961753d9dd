// What the witnesses recorded, as plain data. Every time is in seconds, by the node's clock.
import type { Pod } from "../kube/objects.js";
import type { Aim, Step } from "../model/scenario.js";
import type { JournalEntry } from "../parse/journal.js";
import type { DriverHistory } from "./drivers/history.js";

/** A state, and when the watch delivered it. It was true some time before that. */
export interface Seen<T> {
  at: number;
  state: T;
}

/** One UID. The API merges statuses before it sends them, so states may be missing between these. */
export interface WatchedPod {
  states: Seen<Pod>[];
  goneAt?: number;
}

/** The label that joins a pod, or its mirror, to the act that created it. */
export const KEY_LABEL = "nodeproof-pod";

/** A step as it was carried out. */
export interface Act {
  at: number;
  endedAt: number;
  step: Step;
  /** Its place in the scenario. The deletions at the end have none. */
  index?: number;
  /** The key of the pod: its name, and a number if that was used before. */
  pod?: string;
  /** Of a creation. */
  manifest?: Pod;
  /** The container's instance that it was done to. */
  instance?: string;
}

/** An instance's first words are "starts SANDBOX UID FILES", with the number of files that it found in the emptyDir. */
export type Entry = JournalEntry;

export interface LiveInstance {
  instance: string;
  containerId?: string;
  hasData: boolean;
  /** The content of its other volume. */
  source?: string;
  /** In millicores. */
  cpuLimit?: number;
}

export interface Trace {
  kind: "folder" | "mount" | "cgroup" | "address";
  path: string;
}

/** What was on the node at some time between `at` and `endedAt`. */
export interface Look {
  at: number;
  endedAt: number;
  instances: LiveInstance[];
  traces: Trace[];
}

/** The scenario itself kept the kubelet waiting at this moment of a pod, if the pod came to it in that time. */
export interface Block {
  pod: string;
  aim: Aim;
  from: number;
  until?: number;
}

export interface History {
  version: string;
  /** In millicores and bytes. */
  allocatable: { cpu: number; memory: number };
  /** How long the kubelet may take over its next move, once faults have stopped. */
  patience: number;
  acts: Act[];
  blocks: Block[];
  pods: WatchedPod[];
  /** The status of the Node's Ready condition. */
  nodeReady: Seen<string>[];
  journal: Entry[];
  looks: Look[];
  kubeletLog: Seen<string>[];
  drivers?: DriverHistory[];
  /** Whether it ends with a wait in which nothing was done to the node. Only then is liveness judged. */
  endsAtRest: boolean;
}
