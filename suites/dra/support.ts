import { podResourcesClient, present, type DraDriver, type Requirements, type TestNode, type TestPod } from "nodeproof";
import { DRA_GATE, QUICK_SYNCS, requestsOf } from "../support/drivers.js";

export const DRA = {
  ...DRA_GATE,
  ...QUICK_SYNCS,
  byVersion: [{ versions: "<1.34", kubelet: { featureGates: { KubeletPodResourcesDynamicResources: true } } }],
} satisfies Requirements;

export const PREPARE = "NodePrepareResources";
export const UNPREPARE = "NodeUnprepareResources";
export const NOT_PREPARED = "FailedPrepareDynamicResources";

/** The names of the claims in each call of a method, sorted. */
export function claimsIn(driver: DraDriver, method: string): string[][] {
  return requestsOf(driver, method).map(({ claims = [] }) => claims.map(({ name }) => name).toSorted());
}

export interface ListedClaim {
  name: string;
  namespace: string;
  devices: { driver: string; pool: string; device: string; cdiDevices: { name: string }[] }[];
}

/** The claims of each container of a pod, as the pod resources API lists them. */
export async function listedClaims(node: TestNode, pod: TestPod): Promise<Record<string, ListedClaim[]>> {
  type Listed = { pods: { name: string; containers: { name: string; claims: ListedClaim[] }[] }[] };
  const { pods } = await (await podResourcesClient(node)).call<Listed>("List");
  const { containers } = present(
    pods.find(({ name }) => name === pod.name),
    `the entry of ${pod.name}`,
  );
  return Object.fromEntries(containers.map(({ name, claims }) => [name, claims]));
}
