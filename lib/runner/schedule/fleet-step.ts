// What runs next where each node is a host of its own, and one bound holds for all of them. It is pure, like `nextStep`.
import type { BootJob, ClusterState, Situation, Step } from "./jobs.js";
import { nextStep, workOn } from "./next-step.js";

/** The most of each that a run has at once in the whole cluster. */
export interface FleetBound {
  lanes: number;
  nodes: number;
}

export interface Fleet {
  bound: FleetBound;
  /** Of each node that is under test, in the order in which they began. */
  hosts: Situation[];
  /** The node whose turn is next. */
  next: BootJob | undefined;
  /** The namespaces of ended specs that the cluster has yet to remove. */
  terminating: number;
}

/** The controller that removes namespaces does a few a second, and serves the whole cluster. */
const MOST_TERMINATING = 200;

function sumOf(hosts: Situation[], count: (cluster: ClusterState, host: Situation) => number): number {
  return hosts.reduce((sum, host) => host.clusters.reduce((own, cluster) => own + count(cluster, host), sum), 0);
}

/** A node keeps its lanes for as long as it has jobs for them. */
function claimOf(cluster: ClusterState, { waiting }: Situation): number {
  return cluster.phase === "up" ? Math.min(cluster.lanes, workOn(cluster) + waiting.length) : cluster.lanes;
}

export function nextFleetStep({ bound, hosts, next, terminating }: Fleet): Step | undefined {
  // A retry may want a lane back that its node has already given up.
  const isFull = sumOf(hosts, workOn) >= bound.lanes;
  for (const host of hosts) {
    const step = nextStep(host);
    if (step && !(isFull && step.do === "start")) return step;
  }
  if (!next) return undefined;
  // One node always may run, so namespaces that are stuck slow a run down but never stop it.
  const fits =
    hosts.length === 0 ||
    (hosts.length < bound.nodes &&
      terminating <= MOST_TERMINATING &&
      sumOf(hosts, claimOf) + next.cluster.lanes <= bound.lanes);
  return fits ? { do: "boot", job: next } : undefined;
}
