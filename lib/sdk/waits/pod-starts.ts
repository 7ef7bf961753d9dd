import type { Pod } from "../../kube/objects.js";
import type { Change } from "../../kube/watch.js";

/** Any other reason to wait is a state of its own, and no longer a start. */
const ON_ITS_WAY = [undefined, "ContainerCreating", "PodInitializing"];

interface Start {
  path: string;
  createdAt: number;
  endedAt?: number;
  /** The kubelet's words, while a pod that it has turned away still exists. That may be long after its start. */
  rejection?: { reason: string; message: string; at: number };
}

function stageOf({ status = {} }: Pod): "starting" | "started" | "stuck" | "rejected" {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  if (containers.some(({ containerID }) => containerID)) return "started";
  if (status.phase === "Failed" && status.reason) return "rejected";
  return containers.every(({ state }) => ON_ITS_WAY.includes(state?.waiting?.reason)) ? "starting" : "stuck";
}

/** How far the pods of one spec are with their starts. Times are in seconds. */
export class PodStarts {
  /** How long each pod took from its creation until a container of it ran. */
  readonly seconds: number[] = [];
  onStarted: (seconds: number) => void = () => undefined;
  private readonly byUid: Map<string, Start> = new Map();
  private readonly now: () => number;

  constructor(now: () => number) {
    this.now = now;
  }

  expect({ metadata = {} }: Pod): Start {
    const { uid = "", namespace, name } = metadata;
    const start = this.byUid.get(uid) ?? {
      path: `/api/v1/namespaces/${namespace}/pods/${name}`,
      createdAt: this.now(),
    };
    this.byUid.set(uid, start);
    return start;
  }

  /** Passes on the changes of a watch, and learns from them. */
  async *observing(changes: AsyncIterable<Change<Pod>>): AsyncGenerator<Change<Pod>> {
    for await (const change of changes) {
      this.observe(change);
      yield change;
    }
  }

  /** When the last start ended. One that goes on counts until now, but for at most `longest` seconds. */
  lastEnd(longest: number): number {
    const ends = [...this.byUid.values()].map(({ createdAt, endedAt }) =>
      Math.min(endedAt ?? this.now(), createdAt + longest),
    );
    return Math.max(-Infinity, ...ends);
  }

  /** Why the pod at this path, or above it, was rejected, if that was known before the moment. */
  rejectionOf(path: string, before: number): (Start["rejection"] & { name: string }) | undefined {
    const start = [...this.byUid.values()].findLast((each) => `${path.split("?")[0]}/`.startsWith(`${each.path}/`));
    if (!start?.rejection || start.rejection.at > before) return undefined;
    return { ...start.rejection, name: start.path.replace(/.*\//, "") };
  }

  private observe({ object, isGone }: Change<Pod>): void {
    const isNew = !this.byUid.has(object.metadata?.uid ?? "");
    const start = this.expect(object);
    const stage = stageOf(object);
    const isLeaving = isGone || object.metadata?.deletionTimestamp !== undefined;
    const { reason = "", message = "" } = object.status ?? {};
    const at = start.rejection?.at ?? this.now();
    start.rejection = stage === "rejected" && !isLeaving ? { reason, message, at } : undefined;
    if (start.endedAt !== undefined || (stage === "starting" && !isLeaving)) return;
    start.endedAt = this.now();
    if (stage !== "started" || isNew) return;
    this.seconds.push(start.endedAt - start.createdAt);
    this.onStarted(start.endedAt - start.createdAt);
  }
}
