// A cluster's life, as the runner sees it. kind/ boots its own, and existing/ visits the user's.
import type { EvidenceFolder } from "../base/evidence-folder.js";
import type { ClusterAddress } from "./open.js";

/** Is told whether a step went wrong. */
export type Teardown = (ending: { hasFailed: boolean }) => unknown;

/** The reported steps of a cluster's life. One that goes wrong on a starved host is done again. */
export interface Steps {
  step<T>(id: string, title: string, work: () => Promise<T>): Promise<T>;
  /** The last that was registered runs first. */
  onEnd(teardown: Teardown): void;
  /** Gathers evidence after a step has failed, and returns its paths. */
  evidence: ((folder: EvidenceFolder) => Promise<string[]>) | undefined;
}

export interface Pulses {
  /** Whether they come without the kubelet's help, so that a silence is a stall of the node. */
  isDirect: boolean;
  /** The output of `pulseScript` on a node. */
  of(node: string, signal: AbortSignal): AsyncIterable<string>;
}

/** A cluster that is ready for specs. */
export interface LiveCluster {
  address: ClusterAddress;
  /** The names of the nodes under test. */
  workers: string[];
  /** Those that have a pulse. */
  controlPlanes: string[];
  /** Only nodes of nodeproof's own have them. */
  controls?: {
    /** Restarts a node that is broken, or throws what else is at fault. */
    repair(node: string, onRestart: () => void): Promise<void>;
    /** Gives a node the CPU share of this many lanes. With that of one, the specs that share it would starve. */
    weigh(node: string, lanes: number): Promise<void>;
  };
}

/** Holds the life of one cluster: it provisions it, collects its logs when a step fails, and ends it. */
export interface Provider<Live extends LiveCluster> {
  name: ClusterAddress["provider"];
  pulses: Pulses;
  /** `onNodesUp` is told as soon as nodes can have a pulse. It gives nothing if no spec can run there. */
  provision(steps: Steps, onNodesUp: (nodes: string[]) => void): Promise<Live | undefined>;
}
