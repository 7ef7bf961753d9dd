import { sha256 } from "../../../base/text.js";
import { isOfNode, type Action, type Step } from "../../../model/scenario.js";
import { Dice, type Weighted } from "./dice.js";
import { PodModel } from "./pod-model.js";
import { generatePod, type Abilities } from "./pods.js";

const NAMES = ["a", "b", "c"];

function faults(dice: Dice): Weighted<Action> {
  return [
    [5, { do: "restart the kubelet" }],
    [2, { do: "kill the kubelet" }],
    [4, { do: "freeze the kubelet", then: dice.maybe(75, "kill it") }],
    [1, { do: "restart the runtime" }],
    [1, { do: "kill the runtime" }],
  ];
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
    [volume && volume !== "claim" && !isDeleted && 5, { do: "edit the source" }],
    [volume && pod.hasSource && !isDeleted && (volume === "claim" ? 14 : 5), { do: "delete the source" }],
  ];
}

/** The scenario that a seed gives at this place in its sequence. */
export function generateScenario(seed: string, index: number, abilities: Abilities): Step[] {
  const dice = new Dice(parseInt(sha256(`${seed}/${index}`).slice(0, 7), 16));
  const pods = new Map<string, PodModel>();
  const steps: Step[] = [];
  const names = NAMES.slice(
    0,
    dice.weighted([
      [1, 1],
      [3, 2],
      [3, 3],
    ]),
  );
  const length = names.length + dice.between(names.length + 2, 2 * names.length + 3);
  while (steps.length < length) {
    const name = steps.length < names.length && dice.maybe(80, true) ? names[pods.size]! : dice.oneOf(names)!;
    const pod = pods.get(name);
    const at = pod && dice.maybe(88, true) && dice.weighted(pod.aims());
    if (at) pod.reach(at);
    const action: Action = pod
      ? dice.weighted([...actionsOn(pod, dice, abilities), ...faults(dice)])
      : { do: "create", plan: generatePod(dice, abilities) };
    if (action.do === "create") pods.set(name, new PodModel(action.plan, abilities));
    else pod?.apply(action);
    const step: Step = { pod: name, at, ...action };
    if (pod && !isOfNode(step) && step.do !== "lose the sandbox")
      step.while = dice.maybe(
        22,
        "the kubelet is stopped",
        "the kubelet is stopped",
        "the kubelet is frozen",
        "the runtime is stopped",
      );
    steps.push(step);
  }
  // Without the fields that are undefined.
  return JSON.parse(JSON.stringify(steps)) as Step[];
}
