import type { PlainObject } from "../base/objects.js";
import { pace } from "../base/pace.js";
import { parseDuration } from "../parse/duration.js";
import type { KubeletSettings } from "./settings.js";

const HOUSEKEEPING_FLAG = "--housekeeping-interval=";
const OWN_HOUSEKEEPING = "10s";
/** For a kubelet whose /configz may not be read. */
const DEFAULTS = {
  volumeStatsAggPeriod: "1m",
  cpuManagerReconcilePeriod: "10s",
  evictionPressureTransitionPeriod: "5m",
  nodeStatusUpdateFrequency: "10s",
  syncFrequency: "1m",
};

/** Shortens every period of the kubelet that specs wait on and that can be set. */
export function fastClocks(): KubeletSettings {
  const tick = pace.slowdown;
  return {
    // On a busy host cAdvisor can miss a new container, and finds it only on its next global pass.
    flags: [`${HOUSEKEEPING_FLAG}${tick}s`, `--global-housekeeping-interval=${5 * tick}s`],
    kubelet: {
      volumeStatsAggPeriod: `${tick}s`,
      cpuManagerReconcilePeriod: `${tick}s`,
      evictionPressureTransitionPeriod: "1s",
      // It is also the time-out of a heartbeat, on which the kubelet closes all its connections. A busy host exceeds 1s.
      nodeStatusUpdateFrequency: "4s",
      // Left unset it follows the update frequency, and every node would write to the API server as often.
      nodeStatusReportFrequency: "5m",
    },
  };
}

export const CLOCK_FIELDS: string[] = Object.keys(fastClocks().kubelet ?? {});

/** The longest time, in seconds, between two passes of each of the kubelet's loops. */
export interface KubeletPeriods {
  eviction: number;
  /** cAdvisor's sampling of a container's CPU and memory. */
  housekeeping: number;
  volumeStats: number;
  cpuReconcile: number;
  pressureTransition: number;
  nodeStatus: number;
  /** The sync of a running pod, which also refreshes its volumes. The kubelet adds a jitter of up to half of it. */
  sync: number;
}

export function periodsOf(configz: PlainObject, flags: string[]): KubeletPeriods {
  const seconds = (field: keyof typeof DEFAULTS): number =>
    parseDuration((configz[field] as string | undefined) ?? DEFAULTS[field]) / 1000;
  const housekeeping = flags.findLast((flag) => flag.startsWith(HOUSEKEEPING_FLAG))?.slice(HOUSEKEEPING_FLAG.length);
  // cAdvisor and the volume calculators add a jitter of up to their whole period.
  return {
    eviction: 10,
    housekeeping: (2 * parseDuration(housekeeping ?? OWN_HOUSEKEEPING)) / 1000,
    volumeStats: 2 * seconds("volumeStatsAggPeriod"),
    cpuReconcile: seconds("cpuManagerReconcilePeriod"),
    pressureTransition: seconds("evictionPressureTransitionPeriod"),
    nodeStatus: seconds("nodeStatusUpdateFrequency"),
    sync: seconds("syncFrequency"),
  };
}
