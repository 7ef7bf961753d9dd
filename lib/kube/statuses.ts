import type { Container, ContainerStatus, Pod } from "./objects.js";

export type ContainerKind = "an app container" | "an init container" | "a sidecar" | "an ephemeral container";

/** The value of the fact `container`. */
export const ROLES: Record<ContainerKind, string> = {
  "an app container": "app",
  "an init container": "init",
  "a sidecar": "sidecar",
  "an ephemeral container": "ephemeral",
};

export function isFinal(pod: Pod | undefined): boolean {
  return pod?.status?.phase === "Succeeded" || pod?.status?.phase === "Failed";
}

export function isMirror(pod: Pod | undefined): boolean {
  return pod?.metadata?.annotations?.["kubernetes.io/config.mirror"] !== undefined;
}

/** Init containers first. */
export function containersIn({ spec }: Pod): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

/** A status that belongs to no container breaks an invariant of its own, and the others leave it out. */
export function statusesIn(pod: Pod): ContainerStatus[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = pod.status ?? {};
  const names = containersIn(pod).map(({ name }) => name);
  const own = [...initContainerStatuses, ...containerStatuses].filter(({ name }) => names.includes(name));
  return [...own, ...ephemeralContainerStatuses];
}

/** The status of an app container, an init container or an ephemeral one in a pod, if it has one yet. */
export function statusIn(pod: Pod | undefined, container: string): ContainerStatus | undefined {
  return pod && statusesIn(pod).find(({ name }) => name === container);
}

export function kindIn({ spec }: Pod, container: string): ContainerKind {
  const init = spec?.initContainers?.find(({ name }) => name === container);
  if (init) return init.restartPolicy === "Always" ? "a sidecar" : "an init container";
  return spec?.containers.some(({ name }) => name === container) ? "an app container" : "an ephemeral container";
}

/** Such as "running" or "waiting (CrashLoopBackOff)". */
export function stateName(status: ContainerStatus | undefined): string {
  const { running, waiting, terminated } = status?.state ?? {};
  if (running) return "running";
  if (terminated) return `terminated (${terminated.reason})`;
  if (waiting) return waiting.reason ? `waiting (${waiting.reason})` : "waiting";
  return "absent";
}

/** The value of the fact `state`. */
export function stateOf(status: ContainerStatus | undefined): string {
  return (["running", "terminated", "waiting"] as const).find((state) => status?.state?.[state]) ?? "absent";
}

/** Why a container waits or has ended, as the value of a fact. */
export function stateReasonOf(status: ContainerStatus | undefined): string {
  return (status?.state?.terminated ?? status?.state?.waiting)?.reason ?? "none";
}

export function phaseOf(pod: Pod | undefined): string {
  return pod?.status?.phase ?? "absent";
}

export function reasonOf(pod: Pod | undefined): string {
  return pod?.status?.reason ?? "none";
}

/** Such as "Running" or "Failed (Evicted)". */
export function phaseName(pod: Pod | undefined): string {
  const { phase = "absent", reason } = pod?.status ?? {};
  return reason ? `${phase} (${reason})` : phase;
}

export function isTrue({ status }: Pod, condition: string): boolean {
  return status?.conditions?.find(({ type }) => type === condition)?.status === "True";
}

/** Each item with the one before it. */
export function changesIn<T>(items: T[]): [before: T, after: T][] {
  return items.slice(1).map((after, index) => [items[index]!, after]);
}
