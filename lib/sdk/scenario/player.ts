import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../base/objects.js";
import { fixturePath } from "../../base/paths.js";
import { pace } from "../../base/pace.js";
import type { History } from "../../invariants/history.js";
import type { Breach } from "../../invariants/judge.js";
import { livesIn } from "../../invariants/life.js";
import { describeStep, faultOf, type Moment, type PodPlan, type Step } from "../../model/scenario.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import { scriptWith } from "../journal/script.js";
import { uniqueName } from "../workloads/manifests.js";
import { Cast, type Move } from "./cast.js";
import { faultKeyOf } from "./faults.js";
import { Holds } from "./holds.js";
import { isAt } from "./moments.js";
import { QUIET_SECONDS, Referee, type Goals } from "./referee.js";
import { Surroundings } from "./surroundings.js";
import { Witnesses } from "./witnesses.js";

const LOOK_MS = 600;
/** For the kubelet's next move, beside its sync period. */
const PATIENCE_SECONDS = 45;
/** A fault waits this long for other tracks to join it. A moment in a grace period would not last much longer. */
const GATHER_SECONDS = 5;

export interface Playing extends Goals {
  steps: Step[];
}

export interface Trial {
  breaches: Breach[];
  /** The invariants that had something to judge. */
  judged: string[];
  /** Of each step that was aimed. */
  aims: { moment: Moment; isReached: boolean }[];
  /** The pods of which a container has started. */
  ran: PodPlan[];
  history: History;
}

interface Track {
  /** The steps that are still to be taken. */
  left: Step[];
  pods: Set<string>;
  /** Of the wait for the first of them. */
  isAtRest?: (now: number) => boolean;
  /** When that wait ended. */
  dueAt?: number;
}

/** The folder of the script, the journal and the holds. A scratch folder would not outlast a reboot. */
async function makeStage(node: TestNode, steps: Step[]): Promise<string> {
  if (!steps.some((step) => step.do === "reboot the node")) return node.scratchFolder();
  const stage = `/var/lib/${uniqueName("nodeproof-stage")}`;
  await node.sh('mkdir -m 777 "$1"', stage);
  node.defer(() => node.sh('rm -rf "$1"', stage));
  return stage;
}

/** Takes a scenario's steps on a node, lets the node come to rest, deletes the pods, and judges what was seen. */
export class Player {
  private readonly steps: Step[];
  private readonly surroundings: Surroundings;
  private readonly holds: Holds;
  private readonly witnesses: Witnesses;
  private readonly cast: Cast;
  private readonly referee: Referee;
  private readonly armedAt: Map<Step, number> = new Map();
  private readonly aims: Trial["aims"] = [];

  private constructor(surroundings: Surroundings, playing: Playing, stage: string, holds: Holds, witnesses: Witnesses) {
    // Each step is told apart by its identity.
    this.steps = playing.steps.map((step) => ({ ...step }));
    this.surroundings = surroundings;
    this.holds = holds;
    this.witnesses = witnesses;
    this.cast = new Cast(surroundings, stage, holds, witnesses);
    this.referee = new Referee(witnesses.history, playing);
  }

  static async play(node: TestNode, playing: Playing): Promise<Trial> {
    const surroundings = await Surroundings.of(node, playing.steps);
    const stage = await makeStage(node, playing.steps);
    const script = scriptWith(readFileSync(fixturePath("scenario/plan.sh"), "utf8"));
    await node.sh('printf %s "$2" >"$1/container.sh"; touch "$1/journal"', stage, script);
    const patience = pace.seconds(PATIENCE_SECONDS) + 1.5 * node.periods.sync;
    const witnesses = await Witnesses.call(node, stage, patience);
    return new Player(surroundings, playing, stage, await Holds.open(node, stage, witnesses), witnesses).play();
  }

  private async play(): Promise<Trial> {
    const { witnesses, holds, cast, referee, aims } = this;
    const { history } = witnesses;
    await this.takeSteps();
    await this.untilAtRest(QUIET_SECONDS);
    if (holds.areAny) await holds.release().then(() => this.untilAtRest(QUIET_SECONDS));
    for (const [pod, key] of referee.hasMetGoal ? [] : cast.keys)
      if (cast.lifeOf(key)?.isWanted) await cast.take([{ step: { do: "delete", pod }, key }]);
    await this.untilAtRest(0);
    const areGone = !referee.hasMetGoal && history.pods.every(({ goneAt }) => goneAt !== undefined);
    if (areGone) await this.surroundings.rest();
    const drivers = runningSpec("replay()").scope.drivers.map((record) => record.history());
    witnesses.addDrivers(drivers.map((driver) => ({ ...driver, restedAt: areGone ? Date.now() / 1000 : undefined })));
    await witnesses.readKubeletLog();
    const ran = livesIn(history).flatMap(({ plan, instances }) => (instances.length > 0 ? plan : []));
    return { ...referee.verdict(), aims, ran, history };
  }

  private async takeSteps(): Promise<void> {
    const { witnesses, referee, cast } = this;
    const steps = this.steps.filter((step) => step.do !== "configure the node");
    let tracks = [...groupBy(steps, ({ track = 0 }) => String(track)).values()].map((left): Track => ({
      left,
      pods: new Set(left.map(({ pod }) => pod)),
    }));
    while (tracks.length > 0 && !referee.hasMetGoal) {
      await witnesses.look();
      const now = witnesses.now();
      for (const track of tracks) if (track.dueAt === undefined && this.isDue(track, now)) track.dueAt = now;
      const next = nextTogether(tracks, now);
      if (next.length === 0) await sleep(LOOK_MS);
      else {
        const moves: Move[] = [];
        for (const track of next) moves.push(await this.prepare(track));
        await cast.take(moves);
      }
      tracks = tracks.filter(({ left }) => left.length > 0);
    }
  }

  /** Whether the moment of a track's next step has come, or its pods have come to rest without it. */
  private isDue(track: Track, now: number): boolean {
    const { cast, referee } = this;
    const step = track.left[0]!;
    const { pod, at } = step;
    if (!at) return true;
    const life = cast.lifeOf(cast.keys.get(pod));
    const isReached = life !== undefined && isAt(at, life, this.witnesses.history, this.armedAt.get(step) ?? 0);
    if (!isReached) {
      referee.judge(now);
      track.isAtRest ??= referee.awaitRest(now, QUIET_SECONDS, (key) => track.pods.has(cast.nameOf(key) ?? ""));
      if (!track.isAtRest(now)) return false;
    }
    this.aims.push({ moment: at.moment, isReached });
    return true;
  }

  /** Takes a track's next step off it, and arms the hold for the next one of the same pod. */
  private async prepare(track: Track): Promise<Move> {
    const { witnesses, holds, cast } = this;
    const step = track.left.shift()!;
    track.isAtRest = track.dueAt = undefined;
    runningSpec("replay()").scope.showActivity(describeStep(step));
    const ofPod = track.left.filter(({ pod }) => pod === step.pod);
    // Up to one that creates the pod anew.
    const later = ofPod.slice(0, ofPod.findIndex((it) => it.do === "create") + 1 || undefined);
    const former = cast.keys.get(step.pod);
    const key = step.do === "create" ? await cast.prepare(step.pod, step.plan, later) : former;
    const next = later.find((each) => each.at);
    if (key && next?.at) {
      const isSame = step.do !== "create" && JSON.stringify(next.at) === JSON.stringify(step.at);
      if (!this.armedAt.has(next)) this.armedAt.set(next, isSame ? 0 : witnesses.now());
      await holds.arm(key, next.at);
    }
    const afterwards = async (): Promise<void> => {
      if (former) await holds.releaseFor(former, former === key ? next?.at : undefined);
    };
    return { step, key, index: this.steps.indexOf(step), afterwards };
  }

  private async untilAtRest(quietSeconds: number): Promise<void> {
    const { witnesses, referee } = this;
    const isAtRest = referee.awaitRest(witnesses.now(), quietSeconds);
    while (!referee.hasMetGoal) {
      await witnesses.look();
      referee.judge(witnesses.now());
      if (isAtRest(witnesses.now())) return;
      await sleep(LOOK_MS);
    }
  }
}

/** The tracks whose steps are to be taken now: those that need no fault, or else those that can share one. */
export function nextTogether<T extends Pick<Track, "left" | "dueAt">>(tracks: T[], now: number): T[] {
  const due = tracks.filter(({ dueAt }) => dueAt !== undefined).sort((a, b) => a.dueAt! - b.dueAt!);
  const harmless = due.filter(({ left }) => !faultOf(left[0]!));
  const [first] = due;
  if (harmless.length > 0 || !first) return harmless;
  const key = faultKeyOf(first.left[0]!);
  const wants = (step: Step | undefined): boolean => step !== undefined && faultKeyOf(step) === key;
  const mayJoin = tracks.some((track) => !due.includes(track) && wants(track.left.find(faultOf)));
  return mayJoin && now - first.dueAt! < GATHER_SECONDS ? [] : due.filter(({ left }) => wants(left[0]));
}
