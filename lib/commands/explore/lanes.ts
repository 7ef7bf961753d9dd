import PQueue from "p-queue";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { RunContext } from "../../runner/context.js";
import type { JobResult, LaneSetup } from "../../runner/lane-child/protocol.js";
import { Lane } from "../../runner/lane-host/lane.js";
import type { Assignment, OwnNodes } from "../../runner/schedule/dispatch.js";
import type { Playing } from "../../sdk/scenario/player.js";

const SCENARIO_SECONDS = 1200;
/** A volume follows its source only as often as this, which by default is a minute. */
const QUICK_SYNC: KubeletSettings = { kubelet: { syncFrequency: "10s" } };

/** The settings that a scenario is played with, unless the user has asked for the kubelet's own clocks. */
export function scenarioSettings(realTime: boolean): KubeletSettings {
  return realTime ? {} : QUICK_SYNC;
}

/** Plays scenarios on a cluster's workers, one on each at a time. */
export class Lanes {
  private readonly context: RunContext;
  private readonly assignment: Assignment;
  private readonly own: OwnNodes;
  private readonly idle: { lane: Lane; setup: LaneSetup }[];
  private readonly queue: PQueue;
  private played = 0;

  constructor(context: RunContext, assignment: Assignment, own: OwnNodes) {
    this.context = context;
    this.assignment = assignment;
    this.own = own;
    this.idle = own.nodes.map((setup) => ({ setup, lane: this.newLane(setup) }));
    this.queue = new PQueue({ concurrency: this.idle.length });
  }

  get count(): number {
    return this.own.nodes.length;
  }

  /** `next` is asked for the scenario once a lane is free, and may then have none. */
  async play(next: () => Playing | undefined, priority: number): Promise<JobResult | undefined> {
    const result = await this.queue.add(
      async () => {
        const playing = this.context.signal.aborted ? undefined : next();
        const place = playing && this.idle.shift();
        if (!place) return undefined;
        try {
          return await this.playOn(place, playing);
        } finally {
          this.idle.push(place);
        }
      },
      { priority },
    );
    return this.context.signal.aborted ? undefined : (result ?? undefined);
  }

  close(): void {
    for (const { lane } of this.idle) lane.stop();
  }

  private async playOn(place: Lanes["idle"][number], playing: Playing): Promise<JobResult> {
    const { target, baseSettings } = this.assignment;
    const { realTime } = this.context.options;
    const { lane } = place;
    let answer: JobResult | undefined;
    const job = {
      ticket: this.played++,
      task: { type: "scenario", ...playing },
      access: "exclusive",
      settings: layerSettings(scenarioSettings(realTime), baseSettings),
      needs: {},
      timeoutSeconds: SCENARIO_SECONDS,
      evidencePath: `artifacts/${target}/scenario-${this.played}`,
    } as const;
    if (await lane.ready()) await lane.run(job, (result) => (answer = result));
    // Breaking nodes is this command's trade, so one is restarted more often than a run of specs would allow.
    else place.lane = this.newLane(place.setup);
    return answer ?? { outcome: "error", problem: { message: `its node could not be set up: ${lane.trouble}` } };
  }

  private newLane(setup: LaneSetup): Lane {
    const { signal, emit, say } = this.context;
    const name = `lane ${this.own.nodes.indexOf(setup) + 1}`;
    return new Lane(name, setup, {
      signal,
      processes: this.assignment.processes,
      onActivity: (text) => emit({ type: "activity", lane: name, text }),
      onLateError: () => undefined,
      repair: (reason) => this.own.repair(setup.node, () => say(`restarting the node of ${name}: ${reason}`)),
    });
  }
}
