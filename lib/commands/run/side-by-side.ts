// A small cluster mostly waits, for its boot and for the kubelet's loops, so it runs beside a large one where it can.
import type { RunOptions } from "../../runner/options.js";
import { workersBeside } from "../../runner/schedule/lanes.js";
import type { ClusterPlan } from "./kind-cluster.js";

/** --lanes bounds the whole run, and a user's kind config may name ports of the host. */
export function mayRunSideBySide({ lanes, kindConfig }: Pick<RunOptions, "lanes" | "kindConfig">): boolean {
  return lanes === undefined && kindConfig === undefined;
}

/** Groups the clusters that run at the same time, with the main one last. `room` is the nodes that the host can hold. */
export function groupClusters([main, ...others]: ClusterPlan[], room: number): ClusterPlan[][] {
  if (!main) return [];
  const beside: ClusterPlan[] = [];
  const later: ClusterPlan[] = [];
  let spare = room - main.lanes;
  for (const plan of others) {
    const workers = workersBeside(plan.specs, main.specs, main.lanes) ?? Infinity;
    const nodes = workers + 1;
    if (nodes > spare) later.push(plan);
    else {
      beside.push({ ...plan, lanes: workers });
      spare -= nodes;
    }
  }
  return [[...beside, main], ...groupClusters(later, room)];
}

/** Each cluster begins once the nodes of the one before it are up, because kind gives a node only 30 s for that. */
export async function runSideBySide(plans: ClusterPlan[], run: (plan: ClusterPlan) => Promise<void>): Promise<void> {
  const runs: Promise<void>[] = [];
  let lanes = 0;
  for (const plan of plans) {
    const neighbours = { nextLane: (): number => ++lanes, gone: Promise.allSettled(runs) };
    await new Promise<void>((onNodesUp) => {
      const running = run({ ...plan, neighbours, onNodesUp });
      runs.push(running);
      running.then(onNodesUp, () => onNodesUp());
    });
  }
  // Every cluster is removed before an error ends the run.
  await Promise.allSettled(runs);
  await Promise.all(runs);
}
