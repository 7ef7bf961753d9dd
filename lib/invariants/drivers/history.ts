// What a driver recorded, as plain data, and what follows from it. Times are by the clock of the pods' watch.
import type { Pod } from "../../kube/objects.js";
import { containersIn } from "../../kube/statuses.js";

export type DriverKind = "CSI" | "DRA" | "device plugin";

/** Each step that must be undone, with the one that undoes it. */
export const UNDOING = { stage: "unstage", publish: "unpublish", prepare: "unprepare" } as const;

export type DriverStep = keyof typeof UNDOING | (typeof UNDOING)[keyof typeof UNDOING] | "allocate";

/** What was on the node while the kubelet waited for a call. */
export interface DriverLook {
  /** By the node's clock, which also times the starts of containers. */
  nodeTime: number;
  /** The ids of the containers that have a living process. */
  containers: string[];
}

/** What one call asked for one volume, claim or device plugin's resource. */
export interface DriverCall {
  step: DriverStep;
  method: string;
  /** A volume's id, a claim's NAMESPACE/NAME, or the name of a device plugin's resource. */
  resource: string;
  /** Where a volume is published. */
  target?: string;
  arrivedAt: number;
  /** When the driver had carried it out, whatever the kubelet was told. */
  doneAt?: number;
  endedAt?: number;
  /** "OK", a code of gRPC, "abandoned", "open", or "refused" for an error in the answer for this claim. */
  outcome: string;
  looks: DriverLook[];
}

export interface DriverHistory {
  kind: DriverKind;
  name: string;
  /** Whether it has told the kubelet that it stages volumes. */
  stages: boolean;
  /** By NAMESPACE/NAME, the claims that were made for it, each with its resource, and the templates of claims. */
  claims: Record<string, string>;
  templates: string[];
  calls: DriverCall[];
  /** When the kubelet asked who it is, as each new kubelet does. */
  registeredAt: number[];
  /** When the kubelet last had had its time, with no fault in effect and the driver's pods stopped. */
  restedAt?: number;
}

/** A volume, claim or resource of one pod. */
export interface Use {
  name: string;
  isOf: (call: DriverCall) => boolean;
}

function volumesOf({ name: driver, claims }: DriverHistory, pod: Pod): Use[] {
  const { uid = "", namespace } = pod.metadata ?? {};
  const mounted = containersIn(pod).flatMap(({ volumeMounts = [], volumeDevices = [] }) =>
    [...volumeMounts, ...volumeDevices].map(({ name }) => name),
  );
  return (pod.spec?.volumes ?? []).flatMap(({ name, csi, persistentVolumeClaim }): Use[] => {
    const id = persistentVolumeClaim && claims[`${namespace}/${persistentVolumeClaim.claimName}`];
    // The kubelet leaves out a volume that no container uses.
    if (!mounted.includes(name) || (csi?.driver !== driver && id === undefined)) return [];
    const isOf = ({ resource, target = "" }: DriverCall): boolean =>
      target.includes(uid) && (csi ? target.endsWith(`/${name}/mount`) : resource === id);
    return [{ name, isOf }];
  });
}

function claimsOf({ claims, templates, calls }: DriverHistory, pod: Pod): Use[] {
  const keyOf = (name?: string): string => `${pod.metadata?.namespace}/${name}`;
  return (pod.spec?.resourceClaims ?? []).flatMap(({ name, resourceClaimName, resourceClaimTemplateName }): Use[] => {
    const generated = pod.status?.resourceClaimStatuses?.find((status) => status.name === name)?.resourceClaimName;
    const key = keyOf(resourceClaimName ?? generated);
    const isOf = ({ resource }: DriverCall): boolean => resource === key;
    const isOwn = key in claims || templates.includes(keyOf(resourceClaimTemplateName)) || calls.some(isOf);
    return isOwn ? [{ name, isOf }] : [];
  });
}

export function usesOf(driver: DriverHistory, pod: Pod): Use[] {
  if (driver.kind === "CSI") return volumesOf(driver, pod);
  if (driver.kind === "DRA") return claimsOf(driver, pod);
  const asks = containersIn(pod).some(({ resources }) => Number(resources?.limits?.[driver.name] ?? 0) > 0);
  return asks ? [{ name: driver.name, isOf: () => true }] : [];
}

/** The pods that use a driver, each with its last state. A static pod has another UID on the node, and is left out. */
export function usersOf<Watched extends { states: { state: Pod }[] }>(
  driver: DriverHistory,
  pods: Watched[],
): (Watched & { last: Pod; uses: Use[] })[] {
  return pods.flatMap((pod) => {
    const last = pod.states.at(-1)?.state;
    if (!last || last.metadata?.annotations?.["kubernetes.io/config.mirror"]) return [];
    const uses = usesOf(driver, last);
    return uses.length > 0 ? [{ ...pod, last, uses }] : [];
  });
}

/** After these the kubelet must assume that a CSI driver may have done the work. Any other error says that it has not. */
const UNCERTAIN = ["Canceled", "DeadlineExceeded", "Unavailable", "ResourceExhausted", "Aborted", "abandoned", "open"];

/** What the driver has done and the kubelet has still to undo at a time: for each thing, the call that counts. */
export function debtsOf({ calls, kind }: DriverHistory, at = Infinity): DriverCall[] {
  const debts = new Map<string, DriverCall>();
  for (const call of calls.filter(({ arrivedAt }) => arrivedAt < at)) {
    const [step] = Object.entries(UNDOING).find((pair) => (pair as string[]).includes(call.step)) ?? [];
    if (!step) continue;
    const key = JSON.stringify([step, call.resource, call.target]);
    const isDone = (call.doneAt ?? Infinity) < at;
    if (call.step !== step) {
      if (isDone) debts.delete(key);
    } else if (debts.get(key)?.outcome === "OK") continue;
    else if (kind === "CSI" && call.outcome !== "OK" && !UNCERTAIN.includes(call.outcome)) debts.delete(key);
    else if (isDone) debts.set(key, call);
  }
  return [...debts.values()];
}
