// How much of a node is free. Specs bind their pods to it, so no scheduler looks for them.
import PQueue from "p-queue";
import { ApiError, isUnauthorized } from "../../kube/api-error.js";
import { withQuery, type KubeApi } from "../../kube/api.js";
import type { Container, Pod } from "../../kube/objects.js";
import { parseQuantity } from "../../parse/quantity.js";

const REQUESTS_AT_ONCE = 10;
const MIB = 2 ** 20;
/** From this tightness on, some specs would find no room even alone. */
export const CRAMPED = 3;
/** Those of runs, and that of the Job which starts them. */
const OWN_NAMESPACE = /^nodeproof($|-[0-9a-f]{8})/;

/** In pods, cores and bytes. */
export interface Room {
  pods: number;
  cpu: number;
  memory: number;
}

/** A node that does not tell of a resource is taken to have enough of it. */
export function roomOf(allocatable: Record<string, string> = {}): Room {
  const amount = (name: keyof Room): number => (allocatable[name] ? parseQuantity(allocatable[name]) : Infinity);
  return { pods: amount("pods"), cpu: amount("cpu"), memory: amount("memory") };
}

/** As the kubelet counts it: sidecars run beside all that starts after them, and other init containers alone. */
export function requestOf({ spec }: Pod, resource: string): number {
  const of = ({ resources }: Pick<Container, "resources">): number =>
    parseQuantity(resources?.requests?.[resource] ?? 0);
  let [sidecars, peak] = [0, 0];
  for (const container of spec?.initContainers ?? []) {
    peak = Math.max(peak, sidecars + of(container));
    if (container.restartPolicy === "Always") sidecars += of(container);
  }
  const running = (spec?.containers ?? []).reduce((sum, container) => sum + of(container), sidecars);
  return (of(spec ?? {}) || Math.max(peak, running)) + parseQuantity(spec?.overhead?.[resource] ?? 0);
}

export function roomLeft(whole: Room, pods: Pod[]): Room {
  const alive = pods.filter(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed");
  const left = (resource: "cpu" | "memory"): number =>
    alive.reduce((rest, pod) => rest - requestOf(pod, resource), whole[resource]);
  return { pods: whole.pods - alive.length, cpu: left("cpu"), memory: left("memory") };
}

interface Measured {
  id: string;
  allocatable: Room;
}

/** It gives nothing if the pods cannot be listed. */
export async function freeRoom(
  api: KubeApi,
  { id, allocatable }: Measured,
  counts: (pod: Pod) => boolean = () => true,
): Promise<Room | undefined> {
  // With a resource version the server answers from its cache, which it has indexed by node.
  const path = withQuery("/api/v1/pods", { fieldSelector: `spec.nodeName=${id}`, resourceVersion: "0" });
  try {
    const { items } = await api.get<{ items?: Pod[] | null }>(path);
    return roomLeft(allocatable, (items ?? []).filter(counts));
  } catch (error) {
    if (!(error instanceof ApiError) || isUnauthorized(error)) throw error;
    return undefined;
  }
}

/**
 * What other people's pods leave of each node. Shards that counted each other's pods would disagree on their nodes.
 * One whose pods cannot be listed keeps its very `allocatable`.
 */
export async function withFreeRoom<Node extends Measured>(
  api: KubeApi,
  nodes: Node[],
): Promise<(Node & { free: Room })[]> {
  const isForeign = ({ metadata }: Pod): boolean => !OWN_NAMESPACE.test(metadata?.namespace ?? "");
  const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  const measures = nodes.map((node) => async () => ({
    ...node,
    free: (await freeRoom(api, node, isForeign)) ?? node.allocatable,
  }));
  return await queue.addAll(measures, { throwOnTimeout: true }).finally(() => queue.clear());
}

/** How far a node is from having room for every spec. It is coarse, so that a few pods more or less change no choice. */
export function tightness({ pods, cpu, memory }: Room): number {
  if (pods < 6 || cpu < 0.25 || memory < 256 * MIB) return CRAMPED + Number(pods < 6) + Number(pods < 1);
  return Number(pods < 18) + Number(pods < 34 || cpu < 1 || memory < 1024 * MIB);
}
