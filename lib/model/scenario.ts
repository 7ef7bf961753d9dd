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
  volume?: "configMap" | "secret" | "projected" | "claim" | "missing";
  deadline?: true;
  shortGrace?: true;
}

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
  | { do: "freeze the kubelet"; then?: "kill it" }
  | { do: "restart the kubelet" | "kill the kubelet" | "restart the runtime" | "kill the runtime" };

/** One step of a scenario, as `explore` writes it and `replay` plays it. */
export type Step = Action & {
  /** The pod that it acts on, or whose moment it waits for. */
  pod: string;
  /** Without it, the step follows the one before at once. */
  at?: Aim;
  while?: "the kubelet is stopped" | "the kubelet is frozen" | "the runtime is stopped";
};

/** Which of the two a step takes away for a time, if it does. */
export function faultOf(step: Step): "kubelet" | "runtime" | undefined {
  const words = `${step.do} ${step.while}`;
  if (words.includes("runtime")) return "runtime";
  return words.includes("kubelet") || step.do === "lose the sandbox" ? "kubelet" : undefined;
}

/** Whether a step does nothing to its pod, and only waits for the pod's moment. */
export function isOfNode(step: Step): boolean {
  return /kubelet|runtime/.test(step.do);
}

export function containersOf({ init = [], apps }: PodPlan): ContainerPlan[] {
  return [...init, ...apps];
}

function describeAction(step: Step): string {
  switch (step.do) {
    case "create":
      return `create the pod ${step.pod}: ${JSON.stringify(step.plan).replaceAll('"', "").replace(/[:,]/g, "$& ")}`;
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
  return `${when ?? ""}${describeAction(step)}${step.while ? ` while ${step.while}` : ""}`;
}
