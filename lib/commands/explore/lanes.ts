import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { RunContext } from "../../runner/context.js";
import type { JobResult } from "../../runner/lane-child/protocol.js";
import type { ClusterLanes } from "../../runner/schedule/cluster-lanes.js";
import type { Playing } from "../../sdk/scenario/player.js";

const SCENARIO_SECONDS = 1200;
const USUAL_SECONDS = 60;
/** A volume follows its source only as often as this, which by default is a minute. */
const QUICK_SYNC: KubeletSettings = { kubelet: { syncFrequency: "10s" } };

/** The settings that a scenario is played with, unless the user has asked for the kubelet's own clocks. */
export function scenarioSettings(realTime: boolean): KubeletSettings {
  return realTime ? {} : QUICK_SYNC;
}

/** Plays scenarios on a cluster's workers, one on each at a time. */
export interface Lanes {
  count: number;
  /** `next` is asked for the scenario once a lane is free, and may then have none. `replay` counts a finding's replays. */
  play: (next: () => Playing | undefined, replay?: number) => Promise<JobResult | undefined>;
}

export function scenarioLanes(context: RunContext, lanes: ClusterLanes): Lanes {
  const { target, baseSettings } = lanes.rules;
  let played = 0;
  return {
    count: lanes.nodeCount,
    async play(next, replay): Promise<JobResult | undefined> {
      let playing: Playing | undefined;
      const result = await lanes.perform({
        kind: { type: "scenario", replay },
        place: "own",
        settings: layerSettings(scenarioSettings(context.options.realTime), baseSettings),
        estimate: USUAL_SECONDS,
        begin: () =>
          (playing ??= next()) && {
            task: { type: "scenario", ...playing },
            access: "exclusive",
            needs: {},
            timeoutSeconds: SCENARIO_SECONDS,
            evidencePath: `artifacts/${target}/scenario-${++played}`,
          },
        // Starvation explains only what was late.
        isClean: ({ outcome, trial: { breaches = [] } = {} }) =>
          outcome === "passed" && (breaches.length === 0 || breaches.some(({ isTimed }) => !isTimed)),
      });
      return context.signal.aborted ? undefined : result;
    },
  };
}
