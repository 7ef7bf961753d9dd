import type { LiveCluster, Provider } from "../providers/life.js";
import type { RunContext } from "./context.js";
import { ProcessPool } from "./lane-host/process-pool.js";
import type { LifeCycle } from "./life-cycle.js";
import { whileMonitored } from "./pressure/starvation.js";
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
  const steps = async (watch: (nodes: string[]) => void): Promise<void> => {
    const cluster = await provider.provision(life, (nodes) => {
      watch(nodes);
      processes.startAhead(Math.min(shape.size - 1, shape.lanes) || 1);
    });
    if (!cluster) return;
    const lanes = new ClusterLanes(context, queue, state, cluster, { ...(await equip(cluster)), processes });
    await work(lanes).finally(() => lanes.close());
  };
  const monitoring = { life, monitor: queue.monitor, pulses: provider.pulses };
  await life
    .run(() => whileMonitored(context, monitoring, steps).finally(() => processes.close()))
    .finally(() => queue.leave(state));
}
