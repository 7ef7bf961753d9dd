import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fixturePath } from "../../base/paths.js";
import { pace } from "../../base/pace.js";
import type { Act, History } from "../../invariants/history.js";
import { judgeHistory, keyOf, type Breach } from "../../invariants/judge.js";
import { livesIn, type Life } from "../../invariants/life.js";
import { describeStep, isOfNode, type Moment, type PodPlan, type Step } from "../../model/scenario.js";
import { runningSpec } from "../declare/shared-state.js";
import type { TestNode } from "../handles/test-node.js";
import { scriptWith } from "../journal/script.js";
import { uniqueName } from "../workloads/manifests.js";
import { PodActions } from "./actions.js";
import { withFault } from "./faults.js";
import { Holds } from "./holds.js";
import { isAt } from "./moments.js";
import { Witnesses } from "./witnesses.js";

const LOOK_MS = 600;
/** For the kubelet's next move, beside its sync period. */
const PATIENCE_SECONDS = 45;
/** A node is at rest when the kubelet owes nothing, and no witness has seen a change for this long. */
const QUIET_SECONDS = 5;
/** As many times the patience. A container that keeps exiting never lets its node come to rest. */
const LONGEST_WAIT = 4;

export interface Playing {
  steps: Step[];
  /** The key of a breach at whose sight the scenario ends, or a test for one. */
  goal?: string | ((breach: Breach) => boolean);
  /** The keys of debts that are not worth waiting for, because they have been found already. */
  ignored?: string[];
}

export interface Trial {
  breaches: Breach[];
  /** The invariants that had something to judge. */
  judged: string[];
  /** Of each step that was aimed. */
  aims: { moment: Moment; isReached: boolean }[];
  history: History;
}

/** Takes a scenario's steps on a node, lets the node come to rest, deletes the pods, and judges what was seen. */
export class Player {
  private readonly node: TestNode;
  private readonly playing: Playing;
  private readonly stage: string;
  private readonly holds: Holds;
  private readonly witnesses: Witnesses;
  private readonly suffix: string = uniqueName("");
  /** By their keys. */
  private readonly pods: Map<string, PodActions> = new Map();
  /** The key that each name stands for now. */
  private readonly keys: Map<string, string> = new Map();
  private readonly armedAt: Map<Step, number> = new Map();
  /** The kubelet may yet pay these, but too late. */
  private readonly overdue: Map<string, Breach> = new Map();
  private readonly aims: Trial["aims"] = [];
  private readonly judged: Set<string> = new Set();
  private hasMetGoal = false;

  private constructor(node: TestNode, playing: Playing, stage: string, holds: Holds, witnesses: Witnesses) {
    this.node = node;
    this.playing = playing;
    this.stage = stage;
    this.holds = holds;
    this.witnesses = witnesses;
  }

  static async play(node: TestNode, playing: Playing): Promise<Trial> {
    const stage = await node.scratchFolder();
    const script = scriptWith(readFileSync(fixturePath("scenario/plan.sh"), "utf8"));
    await node.sh('printf %s "$2" >"$1/container.sh"; touch "$1/journal"', stage, script);
    const patience = pace.seconds(PATIENCE_SECONDS) + 1.5 * node.periods.sync;
    const witnesses = await Witnesses.call(node, stage, patience);
    return new Player(node, playing, stage, await Holds.open(node, stage, witnesses), witnesses).play();
  }

  private async play(): Promise<Trial> {
    const { witnesses, holds, aims } = this;
    const { history } = witnesses;
    for (const [index, step] of this.playing.steps.entries()) if (!this.hasMetGoal) await this.aimAndTake(step, index);
    await this.wait(QUIET_SECONDS);
    if (holds.areAny) await holds.release().then(() => this.wait(QUIET_SECONDS));
    for (const [pod, key] of this.hasMetGoal ? [] : this.keys)
      if (this.lifeOf(key)?.isWanted) await this.take({ do: "delete", pod }, key);
    await this.wait(0);
    await witnesses.readKubeletLog();
    const { breaches, judged } = judgeHistory({ ...history, endsAtRest: false });
    return {
      breaches: [...breaches, ...this.overdue.values()].sort((a, b) => a.at - b.at),
      judged: [...new Set([...this.judged, ...judged])],
      aims,
      history,
    };
  }

  private lifeOf(key: string | undefined): Life | undefined {
    return livesIn(this.witnesses.history).find((life) => life.key === key);
  }

  /** The later steps of a pod, up to one that creates it anew. */
  private stepsAfter(index: number, pod: string): Step[] {
    const later = this.playing.steps.slice(index + 1).filter((step) => step.pod === pod);
    const end = later.findIndex((step) => step.do === "create");
    return end < 0 ? later : later.slice(0, end + 1);
  }

  private async aimAndTake(step: Step, index: number): Promise<void> {
    const { witnesses, holds, keys } = this;
    const { pod, at } = step;
    const former = keys.get(pod);
    runningSpec("replay()").scope.showActivity(describeStep(step));
    if (at) {
      const isReached = await this.wait(QUIET_SECONDS, () => {
        const life = this.lifeOf(former);
        return life !== undefined && isAt(at, life, witnesses.history, this.armedAt.get(step) ?? 0);
      });
      this.aims.push({ moment: at.moment, isReached });
    } else await witnesses.look();
    const later = this.stepsAfter(index, pod);
    const key = step.do === "create" ? await this.prepare(pod, step.plan, later) : former;
    const next = later.find((each) => each.at);
    if (key && next?.at) {
      const isSame = step.do !== "create" && JSON.stringify(next.at) === JSON.stringify(at);
      if (!this.armedAt.has(next)) this.armedAt.set(next, isSame ? 0 : witnesses.now());
      await holds.arm(key, next.at);
    }
    await this.take(step, key, index, async () => {
      if (former) await holds.releaseFor(former, former === key ? next?.at : undefined);
    });
  }

  /** Returns the key of the pod that a step is about to create. */
  private async prepare(pod: string, plan: PodPlan, later: Step[]): Promise<string> {
    const { node, stage, pods } = this;
    const key = pods.has(pod) ? `${pod}${pods.size + 1}` : pod;
    const profiles = new Map<string, string>();
    for (const { moment, container } of later.flatMap(({ at }) => at ?? []))
      if (moment === "creation" && container) profiles.set(container, await this.holds.addProfile(key, container));
    const setting = {
      name: pod + this.suffix,
      namespace: node.namespace,
      key,
      stage,
      allocatableMemory: this.witnesses.history.allocatable.memory,
      profileOf: (container: string) => profiles.get(container),
    };
    pods.set(key, await PodActions.prepare(node, plan, setting));
    return key;
  }

  private async take(step: Step, key = "", index?: number, then?: () => Promise<void>): Promise<void> {
    const { witnesses, keys } = this;
    const at = witnesses.now();
    const acts: Omit<Act, "endedAt">[] = [];
    await withFault(this.node, step, async () => {
      const done = isOfNode(step) ? {} : await this.pods.get(key)?.take(step, this.lifeOf(key));
      const former = keys.get(step.pod);
      if (done && step.do === "create") {
        // A manifest that is replaced ends the static pod that it held.
        if (this.lifeOf(former)?.isWanted && step.plan.static)
          acts.push({ at, step: { do: "delete", pod: step.pod }, pod: former });
        keys.set(step.pod, key);
      }
      if (done) acts.push({ at, step, index, pod: key, ...done });
      else if (step.while ?? step.do === "lose the sandbox") acts.push({ at, step: faultAlone(step), index });
      await then?.();
    });
    witnesses.history.acts.push(...acts.map((act) => ({ ...act, endedAt: witnesses.now() })));
  }

  /** Does nothing to the node until a state is reached, which it then returns, or until the node is at rest. */
  private async wait(quietSeconds: number, isReached: () => boolean = () => false): Promise<boolean> {
    const { witnesses, overdue } = this;
    const { history } = witnesses;
    const { goal, ignored = [] } = this.playing;
    const began = witnesses.now();
    let change = { at: began, signs: "" };
    while (!this.hasMetGoal) {
      await witnesses.look();
      if (isReached()) return true;
      const { breaches, debts, judged } = judgeHistory({ ...history, endsAtRest: true });
      for (const id of judged) this.judged.add(id);
      const idOf = (breach: Breach): string => `${breach.pod} ${keyOf(breach)}`;
      for (const breach of breaches)
        if (breach.isOverdue && !overdue.has(idOf(breach))) overdue.set(idOf(breach), breach);
      this.hasMetGoal = breaches.some(typeof goal === "function" ? goal : (breach) => keyOf(breach) === goal);
      const now = witnesses.now();
      const signs = signsOf(history);
      if (signs !== change.signs) change = { at: now, signs };
      const owed = debts.filter((debt) => !overdue.has(idOf(debt)));
      // What is ignored may be an ordinary debt that is about to be paid.
      const needed = owed.length > 0 ? 3 * QUIET_SECONDS : quietSeconds;
      const isAtRest = owed.every((debt) => ignored.includes(keyOf(debt))) && now - change.at >= needed;
      if (isAtRest || now - began > LONGEST_WAIT * history.patience) break;
      await sleep(LOOK_MS);
    }
    return false;
  }
}

/** What is left of a step whose action had nothing to act on. */
function faultAlone({ pod, while: during }: Step): Step {
  if (during === "the kubelet is frozen") return { do: "freeze the kubelet", pod };
  return { do: during === "the runtime is stopped" ? "restart the runtime" : "restart the kubelet", pod };
}

/** Changes with whatever a witness sees, but for a container's beats. */
function signsOf({ pods, journal, looks }: History): string {
  const states = pods.reduce((sum, { states }) => sum + states.length, 0);
  return [states, journal.filter(({ words }) => words !== "beats").length, looks.at(-1)?.instances.length].join();
}
