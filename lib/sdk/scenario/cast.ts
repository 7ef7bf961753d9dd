import type { Act } from "../../invariants/history.js";
import { isAlive, Life } from "../../invariants/life.js";
import { faultAlone, faultOf, isOfNode, type PodPlan, type Step } from "../../model/scenario.js";
import { uniqueName } from "../workloads/manifests.js";
import { PodActions } from "./actions.js";
import { withFault } from "./faults.js";
import type { Holds } from "./holds.js";
import type { Surroundings } from "./surroundings.js";
import type { Witnesses } from "./witnesses.js";

/** A step that is about to be taken. */
export interface Move {
  step: Step;
  /** Of its pod. */
  key?: string;
  /** Its place in the scenario. */
  index?: number;
  /** Is done after it, and before its fault ends. */
  afterwards?: () => Promise<void>;
}

/** The pods of a scenario. It takes steps on them, and records each as an act. */
export class Cast {
  /** The key that each name stands for now. */
  readonly keys: Map<string, string> = new Map();
  private readonly surroundings: Surroundings;
  private readonly stage: string;
  private readonly holds: Holds;
  private readonly witnesses: Witnesses;
  private readonly suffix: string = uniqueName("");
  /** By their keys. */
  private readonly pods: Map<string, { name: string; actions: PodActions }> = new Map();

  constructor(surroundings: Surroundings, stage: string, holds: Holds, witnesses: Witnesses) {
    this.surroundings = surroundings;
    this.stage = stage;
    this.holds = holds;
    this.witnesses = witnesses;
  }

  lifeOf(key: string | undefined): Life | undefined {
    const { history } = this.witnesses;
    const creation = history.acts.find(({ pod, step }) => pod === key && step.do === "create");
    return creation?.step.do === "create" ? new Life(history, creation, creation.step.plan) : undefined;
  }

  nameOf(key: string): string | undefined {
    return this.pods.get(key)?.name;
  }

  /** Returns the key of the pod that a step is about to create. */
  async prepare(name: string, plan: PodPlan, later: Step[]): Promise<string> {
    const { surroundings, stage, pods } = this;
    const key = pods.has(name) ? `${name}${pods.size + 1}` : name;
    const profiles = new Map<string, string>();
    for (const { moment, container } of later.flatMap(({ at }) => at ?? []))
      if (moment === "creation" && container) profiles.set(container, await this.holds.addProfile(key, container));
    const setting = {
      name: name + this.suffix,
      namespace: surroundings.node.namespace,
      key,
      stage,
      allocatableMemory: this.witnesses.history.allocatable.memory,
      profileOf: (container: string) => profiles.get(container),
    };
    pods.set(key, { name, actions: await PodActions.prepare(surroundings, plan, setting) });
    return key;
  }

  /** Takes steps that have the same fault, or none, within one occurrence of it. */
  async take(moves: Move[]): Promise<void> {
    const { witnesses } = this;
    const { step } = moves[0]!;
    const began = witnesses.now();
    const acts: Omit<Act, "endedAt" | "at">[] = [];
    await withFault(this.surroundings, step, async () => {
      for (const move of moves) {
        acts.push(...(await this.act(move)));
        await move.afterwards?.();
      }
      if (step.do !== "reboot the node") return;
      // What held a container's creation has ended with the node.
      await this.holds.release((_pod, { moment }) => moment === "creation");
      acts.push({ step: { do: "restart the kubelet", pod: "" } });
      for (const [key, { name }] of this.pods) {
        const life = this.lifeOf(key);
        if (life?.latest ?? life?.instances.some(isAlive))
          acts.push({ step: { do: "lose the sandbox", pod: name }, pod: key });
      }
    });
    witnesses.history.acts.push(...acts.map((act) => ({ ...act, at: began, endedAt: witnesses.now() })));
  }

  private async act({ step, key = "", index }: Move): Promise<Omit<Act, "endedAt" | "at">[]> {
    const done = isOfNode(step) ? {} : await this.pods.get(key)?.actions.take(step, this.lifeOf(key));
    if (!done) return faultOf(step) ? [{ step: faultAlone(step), index }] : [];
    const act = { step, index, pod: key, ...done };
    if (step.do !== "create") return [act];
    const former = this.keys.get(step.pod);
    this.keys.set(step.pod, key);
    // A manifest that is replaced ends the static pod that it held.
    const isReplaced = step.plan.static && this.lifeOf(former)?.isWanted;
    return isReplaced ? [{ step: { do: "delete", pod: step.pod }, pod: former }, act] : [act];
  }
}
