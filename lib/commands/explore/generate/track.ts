import {
  hasDeletableSource,
  hasEditableSource,
  outageOf,
  type Action,
  type NodeAction,
  type PodPlan,
  type Step,
} from "../../../model/scenario.js";
import type { Abilities } from "./abilities.js";
import type { Dice, Weighted } from "./dice.js";
import { PodModel } from "./pod-model.js";
import { generatePod } from "./pods.js";

/** What one scenario is given by its round. */
export interface Brief {
  /** Of the pods that it may have. */
  names: string[];
  first: PodPlan;
  /** The round's fault with this number. Each scenario meets them in the same order, so that they can share them. */
  fault: (number: number) => NodeAction;
}

function actionsOn(pod: PodModel, dice: Dice, abilities: Abilities): Weighted<Action> {
  const { plan, alive, isDeleted, isGone } = pod;
  const { static: isStatic, volume } = plan;
  const recreate: Action = { do: "create", plan: generatePod(dice, abilities, isStatic ?? false) };
  if (isGone)
    return [
      [10, recreate],
      [isStatic && 10, { do: "restore the manifest" }],
    ];
  const one = (has: (container: (typeof alive)[number]) => unknown): string =>
    dice.oneOf(alive.filter(has))?.name ?? "";
  const [any, live, ready] = [one(() => true), one((it) => it.livenessProbe), one((it) => it.readinessProbe)];
  const resizable = abilities.resize && plan.qos && !isStatic ? one((it) => it.sidecar ?? plan.apps.includes(it)) : "";
  const how = dice.maybe(isDeleted ? 100 : 25, "by force", "with a grace period of 1 s");
  return [
    [isStatic ? !isDeleted && 8 : isDeleted ? 3 : 11, { do: "delete", how: isStatic ? undefined : how }],
    [isStatic && 5, recreate],
    [isStatic && (isDeleted ? 8 : 3), { do: isDeleted ? "restore the manifest" : "delete the mirror" }],
    [any !== "" && 7, { do: "end", container: any, how: dice.maybe(55, "with 0", "with 0", "by SIGKILL") }],
    [any !== "" && (isDeleted ? 2 : 7), { do: "lose the sandbox" }],
    [live !== "" && 5, { do: "fail the liveness probe", container: live }],
    [ready !== "" && 3, { do: "fail the readiness probe", container: ready }],
    [resizable !== "" && 12, { do: "resize", container: resizable, cpu: dice.oneOf(["200m", "300m", "100"])! }],
    [hasEditableSource(plan) && !isDeleted && 5, { do: "edit the source" }],
    [
      hasDeletableSource(plan) && pod.hasSource && !isDeleted && (volume === "claim" ? 14 : 5),
      { do: "delete the source" },
    ],
  ];
}

/** The steps of one scenario. */
export function generateTrack(dice: Dice, abilities: Abilities, brief: Brief): Step[] {
  const pods = new Map<string, PodModel>();
  const steps: Step[] = [];
  const names = brief.names.slice(0, dice.oneOf([1, 2, 2, 2, 3, 3, 3]));
  const length = names.length + dice.between(names.length + 2, 2 * names.length + 3);
  let faults = 0;
  while (steps.length < length) {
    const name = steps.length < names.length && dice.maybe(80, true) ? names[pods.size]! : dice.oneOf(names)!;
    const pod = pods.get(name);
    const at = pod && dice.maybe(88, true) && dice.weighted(pod.aims());
    if (at) pod.reach(at);
    const fault = brief.fault(faults);
    const action: Action = pod
      ? dice.weighted([...actionsOn(pod, dice, abilities), [13, fault]])
      : { do: "create", plan: pods.size === 0 ? brief.first : generatePod(dice, abilities) };
    if (action.do === "create") pods.set(name, new PodModel(action.plan, abilities));
    else if (action.do === "reboot the node") pods.forEach((each) => each.apply({ do: "lose the sandbox" }));
    else pod?.apply(action);
    const step: Step = { pod: name, at, ...action };
    if (steps.length > 0 && action !== fault && action.do !== "lose the sandbox")
      step.while = dice.maybe(22, outageOf({ pod: name, ...fault }));
    if (action === fault || step.while) faults++;
    steps.push(step);
  }
  return steps;
}
