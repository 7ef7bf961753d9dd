import type { Steps } from "../life.js";
import type { Cluster } from "./cluster.js";

export interface ClusterFate {
  keep: "never" | "failed" | "always";
  /** Whether what was tested on it went wrong. */
  isWrong: () => boolean;
  /** Keeps a sound cluster for a later run. */
  reuseKey?: string;
}

/** Makes a cluster, once there is one, the source of the steps' evidence, and removes or keeps it at the end. */
export function holdCluster(
  steps: Steps,
  signal: AbortSignal,
  current: () => Cluster | undefined,
  fate: ClusterFate,
): void {
  steps.evidence = async (folder) => (await current()?.saveBootEvidence(folder)) ?? [];
  steps.onEnd(({ hasFailed }) => {
    const cluster = current();
    if (!cluster) return undefined;
    const reuseKey = hasFailed ? undefined : fate.reuseKey;
    const isWanted = fate.keep === "always" || (fate.keep === "failed" && (hasFailed || fate.isWrong()));
    if (!signal.aborted && (isWanted || reuseKey)) return cluster.keep(reuseKey);
    return steps.step("cluster-delete", "is removed", () => cluster.remove());
  });
}
