import type { KubeEvent } from "../../kube/objects.js";

/** How often these events happened. The kubelet folds the repeats of an event into one object. */
export function occurrences(events: KubeEvent[]): number {
  return events.reduce((sum, { count = 1 }) => sum + count, 0);
}
