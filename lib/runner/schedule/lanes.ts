import type { PlannedSpec } from "../plan/plan.js";

/** A kubelet starts pods one after another, and before 1.27 it makes only five requests a second. */
const MOST_LANES_ON_A_NODE = 8;
/** Most specs have one or two, which leaves the node room for others. */
const PODS_A_LANE = 8;

/** How many lanes may share a node that has room for this many pods. */
export function lanesOnANode(maxPods: number): number {
  return Math.max(1, Math.min(MOST_LANES_ON_A_NODE, Math.floor((maxPods || Infinity) / PODS_A_LANE)));
}

export function sharesNode({ requirements }: PlannedSpec): boolean {
  return requirements.access !== "exclusive";
}

function secondsOf(specs: PlannedSpec[]): number {
  return specs.reduce((sum, { requirements }) => sum + requirements.estimate, 0);
}

/** Divides the lanes between the nodes of single specs and those that are shared, so that both kinds end together. */
export function nodesFor(
  specs: PlannedSpec[],
  { lanes, recordSurface }: { lanes: number; recordSurface: boolean },
): { workers: number; sharedNodes: number } {
  const [sharing, alone] = [specs.filter(sharesNode), specs.filter((spec) => !sharesNode(spec))];
  const share = Math.ceil((lanes * secondsOf(alone)) / (secondsOf(specs) || 1));
  const exclusive = Math.min(Math.max(share, 1), alone.length + Number(recordSurface));
  const sharedNodes = Math.ceil(Math.min(Math.max(lanes - exclusive, 1), sharing.length) / MOST_LANES_ON_A_NODE);
  return { workers: Math.max(1, Math.min(lanes, exclusive + sharedNodes)), sharedNodes };
}
