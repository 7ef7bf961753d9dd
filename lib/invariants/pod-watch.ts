import type { Pod } from "../kube/objects.js";
import type { Change } from "../kube/watch.js";
import type { WatchedPod } from "./history.js";

/** Keeps every state that a watch on pods delivers. */
export class PodWatch {
  /** What ended the watch. The states up to then have no gap. */
  failure: unknown;
  private readonly byUid: Map<string, WatchedPod> = new Map();

  constructor(changes: AsyncIterable<Change<Pod>>, now: () => number = () => Date.now() / 1000) {
    const follow = async (): Promise<void> => {
      for await (const { object, isGone } of changes) {
        const { uid = "", ...metadata } = object.metadata ?? {};
        const pod = this.byUid.get(uid) ?? { states: [] };
        this.byUid.set(uid, pod);
        pod.states.push({ at: now(), state: { ...object, metadata: { ...metadata, uid, managedFields: undefined } } });
        if (isGone) pod.goneAt = now();
      }
    };
    follow().catch((error: unknown) => (this.failure = error));
  }

  /** A copy, which later changes do not reach. */
  pods(): WatchedPod[] {
    return [...this.byUid.values()].map(({ states, goneAt }) => ({ states: [...states], goneAt }));
  }
}
