import type { PlannedSpec } from "../plan/plan.js";

/** A kubelet starts pods one after another, and before 1.27 it makes only five requests a second. */
export const MOST_LANES_ON_A_NODE = 8;
/** Most specs have one or two, which leaves the node room for others. */
const PODS_A_LANE = 8;
/** Between two specs a lane removes pods. On a node of its own it also waits for their folders, and restarts the kubelet. */
const SHARED_UPKEEP_SECONDS = 1;
const EXCLUSIVE_UPKEEP_SECONDS = 5;
const ESTIMATE_MARGIN = 1.5;
/** The most workers of a cluster that runs beside another, as a share of that one's. */
const SIDE_CLUSTER_SHARE = 1 / 4;

/** How many lanes may share a node that has room for this many pods. */
export function lanesOnANode(maxPods: number): number {
  return Math.max(1, Math.min(MOST_LANES_ON_A_NODE, Math.floor((maxPods || Infinity) / PODS_A_LANE)));
}

export function sharesNode({ requirements }: PlannedSpec): boolean {
  return requirements.access !== "exclusive";
}

/** A lane on a shared node costs no node, so by default there are a third more lanes than the host has room for nodes. */
function lanesBeside(mostNodes: number): number {
  return mostNodes + Math.floor(mostNodes / 3);
}

/** For how long a spec holds its lane. */
function secondsOf(spec: PlannedSpec): number {
  return spec.requirements.estimate + (sharesNode(spec) ? SHARED_UPKEEP_SECONDS : EXCLUSIVE_UPKEEP_SECONDS);
}

function totalSecondsOf(specs: PlannedSpec[]): number {
  return specs.reduce((sum, spec) => sum + secondsOf(spec), 0);
}

function longestSecondsOf(specs: PlannedSpec[]): number {
  return specs.reduce((most, spec) => Math.max(most, secondsOf(spec)), 1);
}

/** The workers on which these specs end before those of a main cluster do, unless that takes more than a few. */
export function workersBeside(specs: PlannedSpec[], main: PlannedSpec[], mainNodes: number): number | undefined {
  const seconds = totalSecondsOf(main) / lanesBeside(mainNodes);
  const workers = Math.ceil((ESTIMATE_MARGIN * totalSecondsOf(specs)) / seconds);
  const isSmall = workers > 0 && workers <= mainNodes * SIDE_CLUSTER_SHARE && longestSecondsOf(specs) < seconds;
  return isSmall && !specs.some(({ requirements }) => requirements.alone) ? workers : undefined;
}

export interface Sizing {
  workers: number;
  /** How many of them are shared at first. */
  sharedNodes: number;
  /** The most jobs that run at once, however idle the host is. */
  lanes: number;
  /** Whether it may run beside another cluster. */
  isSmall: boolean;
}

/** Divides the lanes between the nodes of single specs and those that are shared, so that both kinds end together. */
export function nodesFor(
  specs: PlannedSpec[],
  { lanes, mostNodes = lanes, recordSurface }: { lanes: number; mostNodes?: number; recordSurface: boolean },
): Pick<Sizing, "workers" | "sharedNodes"> {
  const [sharing, alone] = [specs.filter(sharesNode), specs.filter((spec) => !sharesNode(spec))];
  const share = Math.ceil((lanes * totalSecondsOf(alone)) / (totalSecondsOf(specs) || 1));
  // No run ends before its longest spec does, so a node beyond these would only cost its boot.
  const useful = Math.ceil((ESTIMATE_MARGIN * totalSecondsOf(alone)) / longestSecondsOf(specs)) + Number(recordSurface);
  const room = mostNodes - Math.min(sharing.length, 1);
  const exclusive = Math.min(Math.max(Math.min(share, useful, room), 1), alone.length + Number(recordSurface));
  const wanted = Math.ceil(Math.min(Math.max(lanes - exclusive, 1), sharing.length) / MOST_LANES_ON_A_NODE);
  const sharedNodes = Math.min(wanted, Math.max(mostNodes - exclusive, 1));
  return { workers: Math.max(1, Math.min(mostNodes, exclusive + sharedNodes)), sharedNodes };
}

/** The specs of one cluster, and the most nodes that the host allows for them. */
export interface Demand {
  specs: PlannedSpec[];
  mostNodes: number;
  recordSurface: boolean;
}

/** Sizes the clusters of a run, of which the first is the main one. `room` is the nodes that the host can hold at once. */
export function sizeClusters(demands: Demand[], room: number, givenLanes: number | undefined): Sizing[] {
  let spare = room - (demands[0]?.mostNodes ?? 0) - 1;
  return demands.map(({ specs, recordSurface, ...demand }, index) => {
    const beside = index === 0 ? undefined : workersBeside(specs, demands[0]!.specs, demands[0]!.mostNodes);
    const isSmall = beside !== undefined && beside + 1 <= spare;
    if (isSmall) spare -= beside + 1;
    const mostNodes = isSmall ? beside : demand.mostNodes;
    const lanes = givenLanes ?? lanesBeside(mostNodes);
    return { ...nodesFor(specs, { lanes, mostNodes, recordSurface }), lanes, isSmall };
  });
}
