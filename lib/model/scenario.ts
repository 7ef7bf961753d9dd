// A scenario is plain data, so that it can be generated, shrunk, sent to a lane and written into a spec file.
// Whatever is optional is simplest when it is absent.

export interface ContainerPlan {
  name: string;
  /** Among the init containers. */
  sidecar?: true;
  /** An app container that exits with 0 at once, as an init container does. */
  finishes?: true;
  /** This many of its first instances exit with 3 at once. */
  failures?: 1 | 2;
  /** What it does at SIGTERM, in place of exiting with 0 at once. */
  onTerm?: "lingers" | "ignores" | "fails";
  postStart?: "passes" | "fails once";
  preStop?: "quick" | "slow";
  startupProbe?: "quick" | "slow";
  readinessProbe?: "passes" | "fails";
  livenessProbe?: true;
}

export interface PodPlan {
  init?: ContainerPlan[];
  apps: ContainerPlan[];
  restartPolicy?: "OnFailure" | "Never";
  qos?: "Burstable" | "Guaranteed";
  /** How much of the node's memory it requests. It uses none of it. */
  memory?: "most" | "too much";
  static?: true;
  /** A volume beside its emptyDir. "missing" is a ConfigMap that exists only once it is edited. */
  volume?: "configMap" | "secret" | "projected" | "claim" | "missing" | "CSI inline" | "CSI claim";
  deadline?: true;
  shortGrace?: true;
  /** These three are for its first app container: a device plugin's device, a DRA claim and, if it is Guaranteed, a whole CPU. */
  device?: true;
  resourceClaim?: true;
  wholeCpu?: true;
  /** Requests and limits of the pod as a whole. */
  podResources?: true;
  /** How its quantities are written, in place of "100m" and "32Mi". */
  spelling?: "decimals" | "exponents" | "small units";
}

/** How the kubelet differs from the one that the node was given. */
export interface NodePlan {
  staticCpus?: true;
  staticMemory?: true;
  topologyPolicy?: "best-effort" | "restricted";
  /** It gets ConfigMaps and Secrets at each sync, and does not watch them. */
  getsSources?: true;
  gates?: Record<string, boolean>;
}

/** What can be the matter with the node for a time: whose trouble it is, and the step that does only that. */
export const OUTAGES = {
  "the kubelet is stopped": { of: "kubelet", alone: "restart the kubelet" },
  "the kubelet is frozen": { of: "kubelet", alone: "freeze the kubelet" },
  "the kubelet is cut off": { of: "kubelet", alone: "cut the kubelet off" },
  "the runtime is stopped": { of: "runtime", alone: "restart the runtime" },
  "the runtime fails its calls": { of: "runtime", alone: "fail the runtime's calls" },
  "the runtime loses its answers": { of: "runtime", alone: "lose the runtime's answers" },
  "the drivers are stopped": { of: "drivers", alone: "restart the drivers" },
  "the drivers fail their calls": { of: "drivers", alone: "fail the drivers' calls" },
  "the drivers lose their answers": { of: "drivers", alone: "lose the drivers' answers" },
} as const;
export type Outage = keyof typeof OUTAGES;

/** The faults that strike at once, so that no step can be taken in their midst. */
const BLOWS = { "kill the kubelet": "kubelet", "kill the runtime": "runtime", "reboot the node": "runtime" } as const;

export type NodeAction =
  | { do: "freeze the kubelet"; then?: "kill it" }
  | { do: Exclude<(typeof OUTAGES)[Outage]["alone"], "freeze the kubelet"> | keyof typeof BLOWS };

/** The moments in a pod's life at which a step can be aimed, in words that follow "when". */
export const MOMENTS = {
  volume: "it waits for a volume",
  creation: "a container is being created",
  init: "an init container runs",
  postStart: "a postStart hook runs",
  startup: "a startup probe has not yet passed",
  running: "it runs",
  "back-off": "a container is in back-off",
  finished: "it has finished",
  preStop: "a preStop hook runs",
  grace: "a container is in its grace period",
  gone: "it is gone",
} as const;
export type Moment = keyof typeof MOMENTS;

export interface Aim {
  moment: Moment;
  container?: string;
}

export type Action =
  /** Over a static pod of the same name, it replaces the manifest. */
  | { do: "create"; plan: PodPlan }
  | { do: "delete"; how?: "by force" | "with a grace period of 1 s" }
  | { do: "delete the mirror" | "restore the manifest" | "edit the source" | "delete the source" | "lose the sandbox" }
  | { do: "end"; container: string; how?: "with 0" | "by SIGKILL" }
  | { do: "fail the liveness probe" | "fail the readiness probe"; container: string }
  | { do: "resize"; container: string; cpu: string }
  /** It holds for the whole scenario, wherever it stands. */
  | { do: "configure the node"; node: NodePlan }
  | NodeAction;

/** One step of a scenario, as `explore` writes it and `replay` plays it. */
export type Step = Action & {
  /** The pod that it acts on, or whose moment it waits for. */
  pod: string;
  /** Without it, the step follows the one before at once. */
  at?: Aim;
  while?: Outage;
  /** The steps of each track are taken in their order, and the tracks side by side. A pod belongs to one. */
  track?: number;
};

export function outageOf(step: Step): Outage | undefined {
  if (step.do === "lose the sandbox") return "the kubelet is stopped";
  return step.while ?? (Object.keys(OUTAGES) as Outage[]).find((outage) => OUTAGES[outage].alone === step.do);
}

/** Which part of the node a step takes away for a time, if it does. */
export function faultOf(step: Step): (typeof OUTAGES)[Outage]["of"] | undefined {
  const outage = outageOf(step);
  return outage ? OUTAGES[outage].of : BLOWS[step.do as keyof typeof BLOWS];
}

/** Whether a step does nothing to its pod, and only waits for the pod's moment. */
export function isOfNode(step: Step): boolean {
  return step.do in BLOWS || Object.values(OUTAGES).some(({ alone }) => alone === step.do);
}

/** What a step does to the node, without what it does to its pod. */
export function faultAlone(step: Step): Step {
  const outage = outageOf(step);
  return outage && !isOfNode(step) ? { do: OUTAGES[outage].alone, pod: step.pod } : step;
}

export function nodePlanOf(steps: Step[]): NodePlan {
  return steps.find((step) => step.do === "configure the node")?.node ?? {};
}

export function hasEditableSource({ volume }: PodPlan): boolean {
  return volume === "configMap" || volume === "secret" || volume === "projected" || volume === "missing";
}

export function hasDeletableSource(plan: PodPlan): boolean {
  return hasEditableSource(plan) || plan.volume === "claim";
}

export function hasCsiVolume({ volume }: PodPlan): boolean {
  return volume === "CSI inline" || volume === "CSI claim";
}

export function containersOf({ init = [], apps }: PodPlan): ContainerPlan[] {
  return [...init, ...apps];
}

function describePlan(plan: PodPlan | NodePlan): string {
  return JSON.stringify(plan).replaceAll('"', "").replace(/[:,]/g, "$& ");
}

function describeAction(step: Step): string {
  switch (step.do) {
    case "create":
      return `create the pod ${step.pod}: ${describePlan(step.plan)}`;
    case "configure the node":
      return `${step.do}: ${describePlan(step.node)}`;
    case "delete":
      return `delete ${step.pod} ${step.how ?? "gracefully"}`;
    case "end":
      return `end ${step.pod}/${step.container} ${step.how ?? "with 3"}`;
    case "resize":
      return `resize ${step.pod}/${step.container} to ${step.cpu} CPU`;
    case "freeze the kubelet":
      return `${step.do}, and then ${step.then ?? "let it go on"}`;
    default:
      if ("container" in step) return `${step.do} of ${step.pod}/${step.container}`;
      return isOfNode(step) ? step.do : `${step.do} of ${step.pod}`;
  }
}

export function describeStep(step: Step): string {
  const { pod, at } = step;
  const when =
    at && `when ${MOMENTS[at.moment].replace(/^it/, pod)}${at.container ? ` (${pod}/${at.container})` : ""}, `;
  const track = step.track ? `on track ${step.track}, ` : "";
  return `${track}${when ?? ""}${describeAction(step)}${step.while ? ` while ${step.while}` : ""}`;
}
