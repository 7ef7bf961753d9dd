// The ways in which a scenario can be made smaller.
import {
  containersOf,
  faultAlone,
  faultOf,
  nodePlanOf,
  type ContainerPlan,
  type PodPlan,
  type Step,
} from "../../model/scenario.js";

/** Steps that have been cut leave a gap, so that each cut finds its place whichever others were made. */
export type Draft = (Step | undefined)[];
export type Cut = (draft: Draft) => Draft;

const TRAITS: (keyof ContainerPlan)[][] = [
  ["startupProbe", "readinessProbe", "livenessProbe"],
  ["postStart", "failures"],
  ["preStop", "onTerm"],
];
const POD_TRAITS: (keyof PodPlan)[] = [
  "volume",
  "qos",
  "memory",
  "deadline",
  "shortGrace",
  "static",
  "restartPolicy",
  "device",
  "resourceClaim",
  "wholeCpu",
  "podResources",
  "spelling",
];

function without<T extends object>(object: T, fields: PropertyKey[]): T {
  return Object.fromEntries(Object.entries(object).filter(([field]) => !fields.includes(field))) as T;
}

function trackOf(step: Step | undefined): number {
  return step?.track ?? 0;
}

function atStep(index: number, change: (step: Step) => Step | undefined): Cut {
  return (draft) => draft.map((step, place) => (step && place === index ? change(step) : step));
}

function atPlan(index: number, change: (plan: PodPlan) => PodPlan): Cut {
  return atStep(index, (step) => (step.do === "create" ? { ...step, plan: change(step.plan) } : step));
}

function mapContainers(plan: PodPlan, change: (container: ContainerPlan) => ContainerPlan | []): PodPlan {
  const [init = [], apps] = [plan.init?.flatMap(change), plan.apps.flatMap(change)];
  return { ...(init.length > 0 && { init }), ...without(plan, ["init"]), apps: apps.length > 0 ? apps : plan.apps };
}

function cutsOfPlan(index: number, plan: PodPlan): { coarse: Cut[]; fine: Cut[] } {
  const traits = (fields: string[], name?: string): Cut =>
    atPlan(index, (it) => mapContainers(it, (one) => (one.name === (name ?? one.name) ? without(one, fields) : one)));
  const names = containersOf(plan).map(({ name }) => name);
  return {
    coarse: [
      traits(TRAITS.flat()),
      atPlan(index, (it) => without(it, POD_TRAITS)),
      atPlan(index, (it) => without(it, ["init"])),
    ],
    fine: [
      ...names.map((name) => atPlan(index, (it) => mapContainers(it, (one) => (one.name === name ? [] : one)))),
      ...TRAITS.map((fields) => traits(fields)),
      ...POD_TRAITS.map((field) => atPlan(index, (it) => without(it, [field]))),
      ...names.flatMap((name) => [...TRAITS.flat(), "finishes"].map((field) => traits([field], name))),
    ],
  };
}

/** The cuts to try, those that remove the most first. */
export function cutsOf(steps: Step[]): Cut[] {
  const plans = steps.flatMap((step, index) => (step.do === "create" ? cutsOfPlan(index, step.plan) : []));
  const each = (change: (step: Step) => Step | undefined): Cut[] =>
    steps.map((_, index) => atStep(index, change)).reverse();
  const tracks = [...new Set(steps.filter(({ pod }) => pod !== "").map(trackOf))];
  const onTrack = (step: Step | undefined, track: number): boolean => step?.pod !== "" && trackOf(step) === track;
  return [
    ...(tracks.length > 1 ? tracks : []).map(
      (track): Cut =>
        (draft) =>
          draft.map((step) => (onTrack(step, track) ? undefined : step)),
    ),
    ...each(() => undefined),
    ...plans.flatMap(({ coarse }) => coarse),
    ...each((step) => without(step, ["while"])),
    ...Object.keys(nodePlanOf(steps)).flatMap((field) =>
      each((step) => (step.do === "configure the node" ? { ...step, node: without(step.node, [field]) } : step)),
    ),
    ...plans.flatMap(({ fine }) => fine),
    ...each((step) => without(step, ["how", "then"])),
  ];
}

/** Only one pod's steps, and with `withFaults` what the other steps of its track did to the node. */
export function project(all: Step[], pod: string, withFaults: boolean): Step[] {
  const track = trackOf(all.find((step) => step.pod === pod));
  const steps = all.filter((step) => step.do === "configure the node" || trackOf(step) === track);
  const projected = steps.flatMap((step): Step[] => {
    if (step.pod === pod || step.do === "configure the node") return [step];
    if (!withFaults || !faultOf(step)) return [];
    // The other pod's moment took time to come, in which this one went on to the moment of its own next step.
    const at = steps.slice(steps.indexOf(step)).find((it) => it.pod === pod)?.at ?? { moment: "running" };
    return [{ ...faultAlone(step), pod, at }];
  });
  return projected.map((step) => without(step, ["track"]));
}

function canCome(plan: PodPlan, { moment, container }: NonNullable<Step["at"]>): boolean {
  const own = containersOf(plan).find(({ name }) => name === container);
  if (moment === "volume") return plan.volume !== undefined;
  if (moment === "postStart" || moment === "preStop") return own?.[moment] !== undefined;
  return moment === "startup" ? own?.startupProbe !== undefined : container === undefined || own !== undefined;
}

/** Drops what a cut has left without a meaning, such as the steps of a pod that is no longer created. */
export function tidy(draft: Draft): Step[] {
  const plans = new Map<string, PodPlan>();
  return draft.flatMap((step): Step[] => {
    if (step?.do === "configure the node") return Object.keys(step.node).length > 0 ? [step] : [];
    const plan = step && plans.get(step.pod);
    if (!step || (!plan && step.do !== "create")) return [];
    if ("container" in step && !containersOf(plan!).some(({ name }) => name === step.container)) return [];
    if (/source/.test(step.do) ? !plan?.volume : /manifest|mirror/.test(step.do) && !plan?.static) return [];
    let tidied = step;
    if (step.at && !plan) tidied = without(step, ["at"]);
    else if (step.at && !canCome(plan!, step.at)) tidied = { ...step, at: { moment: "running" } };
    if (tidied.do !== "create") return [tidied];
    const { restartPolicy } = tidied.plan;
    plans.set(step.pod, restartPolicy ? tidied.plan : mapContainers(tidied.plan, (it) => without(it, ["finishes"])));
    return [{ ...tidied, plan: plans.get(step.pod)! }];
  });
}
