import { firstOf, sharedController } from "../base/abort.js";
import type { LiveCluster, Provider } from "../providers/life.js";
import type { RunContext } from "./context.js";
import { ProcessPool } from "./lane-host/process-pool.js";
import type { LifeCycle } from "./life-cycle.js";
import { outlastingStarvation } from "./pressure/starvation.js";
import { ClusterLanes, type LanePlan } from "./schedule/cluster-lanes.js";
import type { ClusterState } from "./schedule/jobs.js";
import type { Queue } from "./schedule/queue.js";

export interface ClusterUse<Live extends LiveCluster> {
  provider: Provider<Live>;
  shape: Omit<ClusterState, "phase" | "nodes">;
  /** The last steps of its set-up. */
  equip: (cluster: Live) => Promise<Omit<LanePlan, "processes">>;
  work: (lanes: ClusterLanes) => Promise<void>;
}

/** One cluster's life, whoever provides it: its turn to boot, its set-up, the work on it, and its end. */
export async function useCluster<Live extends LiveCluster>(
  context: RunContext,
  queue: Queue,
  life: LifeCycle,
  { provider, shape, equip, work }: ClusterUse<Live>,
): Promise<void> {
  const state: ClusterState = { ...shape, phase: "planned", nodes: [] };
  if ((await queue.turn({ type: "boot", cluster: state })).do !== "boot") return;
  const processes = new ProcessPool(context.options, provider.name);
  const ended = sharedController();
  let nodes: string[] = [];
  const onNodesUp = (names: string[]): void => {
    nodes = names;
    for (const name of names) queue.monitor.watch(name, provider.pulses, firstOf(context.signal, ended.signal));
    processes.startAhead(Math.min(shape.size - 1, shape.lanes) || 1);
  };
  life.shield = (step) => outlastingStarvation(context, queue.monitor, () => nodes, step);
  const steps = async (): Promise<void> => {
    try {
      const cluster = await provider.provision(life, onNodesUp);
      if (!cluster) return;
      const plan = { ...(await equip(cluster)), processes };
      const lanes = new ClusterLanes(context, queue, state, cluster, plan);
      await work(lanes).finally(() => lanes.close());
    } finally {
      nodes = [];
      ended.abort();
      processes.close();
    }
  };
  await life.run(steps).finally(() => queue.leave(state));
}
