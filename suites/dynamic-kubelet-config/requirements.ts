import { type Requirements } from "nodeproof";

export const CHECKPOINTS = "/var/lib/kubelet/dynamic-config";

export const DYNAMIC_CONFIG: Requirements = {
  versions: "<1.24",
  prefer: "1.21",
  labels: ["DynamicKubeletConfig"],
  flags: [`--dynamic-config-dir=${CHECKPOINTS}`],
  byVersion: [
    // The kubelet checks this gate before it reads its file.
    {
      versions: ">=1.22",
      clusterGates: { DynamicKubeletConfig: true },
      flags: ["--feature-gates=DynamicKubeletConfig=true"],
    },
    { versions: "1.23", kubelet: { showHiddenMetricsForVersion: "1.22" } },
  ],
};

/** The usual seconds of a spec with this many changes, each of which waits for two 10 s loops and a restart. */
export function forChanges(count: number): Requirements {
  const labels = ["DynamicKubeletConfig", "Disruptive", ...(count > 3 ? ["Slow"] : [])];
  return { labels, timeout: 120 + 120 * count };
}
