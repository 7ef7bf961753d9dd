import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import { nodePlanOf, type Step } from "../../model/scenario.js";
import type { RunContext } from "../../runner/context.js";
import type { JobResult } from "../../runner/lane-child/protocol.js";
import type { ClusterLanes } from "../../runner/schedule/cluster-lanes.js";
import { settingsOf } from "../../sdk/scenario/policies.js";
import type { Goals } from "../../sdk/scenario/referee.js";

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
  /** `goals` is asked once a lane is free, and gives nothing if it is too late by then. `replay` counts a finding's replays. */
  play: (steps: Step[], goals: () => Goals | undefined, replay?: number) => Promise<JobResult | undefined>;
}

export function scenarioLanes(context: RunContext, lanes: ClusterLanes): Lanes {
  const { target, baseSettings } = lanes.rules;
  let played = 0;
  return {
    count: lanes.nodeCount,
    async play(steps, goals, replay): Promise<JobResult | undefined> {
      let playing: Goals | undefined;
      const result = await lanes.perform({
        kind: { type: "scenario", replay },
        place: "own",
        settings: layerSettings(
          scenarioSettings(context.options.realTime),
          baseSettings,
          settingsOf(nodePlanOf(steps)),
        ),
        estimate: USUAL_SECONDS,
        begin: () =>
          (playing ??= goals()) && {
            task: { type: "scenario", steps, ...playing },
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
