import type { LiveCluster, Provider } from "../providers/life.js";
import type { RunContext } from "./context.js";
import { ProcessPool } from "./lane-host/process-pool.js";
import type { LifeCycle } from "./life-cycle.js";
import { whileMonitored } from "./pressure/starvation.js";
import { ClusterLanes, type LanePlan } from "./schedule/cluster-lanes.js";
import type { ClusterState } from "./schedule/jobs.js";
import type { Queue } from "./schedule/queue.js";

type Shape = Omit<ClusterState, "phase" | "nodes">;

export interface ClusterUse<Live extends LiveCluster> {
  provider: Provider<Live>;
  /** Those of a whole fleet. By default a cluster has its own. */
  processes?: ProcessPool;
  /** The last steps of its set-up. */
  equip: (cluster: Live) => Promise<Omit<LanePlan, "processes">>;
  work: (lanes: ClusterLanes) => Promise<void>;
}

/** Waits for a cluster's turn to boot, which `useTurn` must then end. It gives nothing if the run has stopped. */
export async function awaitTurn(queue: Queue, shape: Shape): Promise<ClusterState | undefined> {
  const state: ClusterState = { ...shape, phase: "planned", nodes: [] };
  return (await queue.turn({ type: "boot", cluster: state })).do === "boot" ? state : undefined;
}

/** A cluster's set-up, the work on it, and its end. */
export async function useTurn<Live extends LiveCluster>(
  context: RunContext,
  queue: Queue,
  state: ClusterState,
  life: LifeCycle,
  { provider, processes: shared, equip, work }: ClusterUse<Live>,
): Promise<void> {
  const processes = shared ?? new ProcessPool(context.options, provider.name);
  const steps = async (watch: (nodes: string[]) => void): Promise<void> => {
    const cluster = await provider.provision(life, (nodes) => {
      watch(nodes);
      processes.startAhead(Math.min(state.size - 1, state.lanes) || 1);
    });
    if (!cluster) return;
    const lanes = new ClusterLanes(context, queue, state, cluster, { ...(await equip(cluster)), processes });
    await work(lanes).finally(() => lanes.close());
  };
  const monitoring = { life, monitor: queue.monitorOf(state), pulses: provider.pulses };
  await life
    .run(() => whileMonitored(context, monitoring, steps).finally(() => shared ?? processes.close()))
    .finally(() => queue.leave(state));
}

/** One cluster's life, whoever provides it. */
export async function useCluster<Live extends LiveCluster>(
  context: RunContext,
  queue: Queue,
  life: LifeCycle,
  use: ClusterUse<Live> & { shape: Shape },
): Promise<void> {
  const state = await awaitTurn(queue, use.shape);
  if (state) await useTurn(context, queue, state, life, use);
}
