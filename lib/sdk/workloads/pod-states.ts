import { isTrue } from "../../kube/statuses.js";
import type { ContainerStatus, Pod } from "../../kube/objects.js";
import { present } from "../checks/present.js";
import type { TestPod } from "../handles/test-pod.js";
import { eventually } from "../waits/waits.js";
import { END_IDLE } from "./commands.js";

type Exit = NonNullable<NonNullable<ContainerStatus["state"]>["terminated"]>;

/**
 * How a container ended for the first time, from the pod's history. Its `lastState` may not say: garbage collection
 * removes that record if it runs while the next instance is being created.
 */
export function firstExit(pod: TestPod, container = "main"): Promise<Exit> {
  const history = pod.history();
  const hasEnded = (): Exit => {
    const statuses = history.statuses(container);
    const exits = statuses.map(({ state, lastState }) => lastState?.terminated ?? state?.terminated);
    return present(exits.find(Boolean), `in ${JSON.stringify(statuses.at(-1)?.state)} its exit`);
  };
  return eventually(`${pod.name}/${container} has ended`, hasEnded);
}

/** Makes an idle container exit. The exec may die with the container, so its exit code says nothing. */
export async function endContainer(pod: TestPod, container?: string): Promise<void> {
  await pod.exec(["sh", "-c", END_IDLE], container);
}

/** Makes an idle container exit, and waits for its successor. */
export async function restartContainer(pod: TestPod, container?: string): Promise<void> {
  await endContainer(pod, container);
  await pod.untilRestarted(container);
}

/** Whether a pod's Ready condition is true. */
export function isReady(pod: Pod): boolean {
  return isTrue(pod, "Ready");
}
