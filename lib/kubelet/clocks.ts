import type { PlainObject } from "../base/objects.js";
import { parseDuration } from "../parse/duration.js";
import type { KubeletSettings } from "./settings.js";

const FAST_HOUSEKEEPING = "--housekeeping-interval=1s";

/** Shortens every period of the kubelet that specs wait on and that can be set. */
export const FAST_CLOCKS: KubeletSettings = {
  // On a busy host cAdvisor can miss a new container, and finds it only on its next global pass.
  flags: [FAST_HOUSEKEEPING, "--global-housekeeping-interval=5s"],
  kubelet: {
    volumeStatsAggPeriod: "1s",
    cpuManagerReconcilePeriod: "1s",
    evictionPressureTransitionPeriod: "1s",
    // It is also the time-out of a heartbeat, on which the kubelet closes all its connections. A busy host exceeds 1s.
    nodeStatusUpdateFrequency: "4s",
    // Left unset it follows the update frequency, and every node would write to the API server as often.
    nodeStatusReportFrequency: "5m",
  },
};

/** The longest time, in seconds, between two passes of each of the kubelet's loops. */
export interface KubeletPeriods {
  eviction: number;
  /** cAdvisor's sampling of a container's CPU and memory. */
  housekeeping: number;
  volumeStats: number;
  cpuReconcile: number;
  pressureTransition: number;
  nodeStatus: number;
}

export function periodsOf(configz: PlainObject, flags: string[]): KubeletPeriods {
  const seconds = (field: string): number => parseDuration(String(configz[field])) / 1000;
  // cAdvisor and the volume calculators add a jitter of up to their whole period.
  return {
    eviction: 10,
    housekeeping: flags.includes(FAST_HOUSEKEEPING) ? 2 : 20,
    volumeStats: 2 * seconds("volumeStatsAggPeriod"),
    cpuReconcile: seconds("cpuManagerReconcilePeriod"),
    pressureTransition: seconds("evictionPressureTransitionPeriod"),
    nodeStatus: seconds("nodeStatusUpdateFrequency"),
  };
}
