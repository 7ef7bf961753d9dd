import { keyOf } from "../../invariants/judge.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import { nodePlanOf, type Step } from "../../model/scenario.js";
import type { RunContext } from "../../runner/context.js";
import type { JobResult } from "../../runner/lane-child/protocol.js";
import type { ClusterLanes, OrderResult } from "../../runner/schedule/cluster-lanes.js";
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

/** A round on a starved node is played again if all that is new in it may be the starvation's doing. */
export function isWorthKeeping({ outcome, trial }: JobResult, ignored: string[] = []): boolean {
  const news = (trial?.breaches ?? []).filter((breach) => !ignored.includes(keyOf(breach)));
  return outcome === "passed" && (news.length === 0 || news.some(({ isTimed }) => !isTimed));
}

/** What was late on a starved node is no finding, even in a round that is kept for another breach. */
export function withoutStalls(result: OrderResult): OrderResult {
  const { trial, load } = result;
  if (!trial || !load?.isStarved) return result;
  return { ...result, trial: { ...trial, breaches: trial.breaches.filter(({ isTimed }) => !isTimed) } };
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
        isClean: (attempt) => isWorthKeeping(attempt, playing?.ignored),
      });
      return context.signal.aborted ? undefined : result && withoutStalls(result);
    },
  };
}
