// What the statuses of containers promise, judged by the watch alone.
import type { ContainerStatus, Pod } from "../../kube/objects.js";
import type { WatchedPod } from "../history.js";
import { must, PROMISES, symptom, type WatchInvariant } from "../invariant.js";
import {
  changesIn,
  containersIn,
  isFinal,
  isMirror,
  isTrue,
  kindIn,
  ROLES,
  stateName,
  stateOf,
  stateReasonOf,
  statusesIn,
  statusIn,
} from "../../kube/statuses.js";

/** Before 1.33 a field of the status told what these conditions do. */
function isResizing(pod: Pod): boolean {
  return Boolean(pod.status?.resize) || isTrue(pod, "PodResizePending") || isTrue(pod, "PodResizeInProgress");
}

interface Change {
  at: number;
  pod: Pod;
  before: ContainerStatus;
  after: ContainerStatus;
}

function changesOfContainers({ states }: WatchedPod): Change[] {
  return changesIn(states).flatMap(([earlier, { state: pod, at }]) =>
    statusesIn(pod).flatMap((after) => {
      const before = statusIn(earlier.state, after.name);
      return before ? [{ at, pod, before, after }] : [];
    }),
  );
}

/** Whether the pod has kept one address, and so one sandbox, since the container's earlier count was first shown. */
function hasSameSandbox({ states }: WatchedPod, { at, before }: Change): boolean {
  const counted = states.find(({ state }) => statusIn(state, before.name)?.restartCount === before.restartCount);
  const since = states.filter((seen) => seen.at >= (counted?.at ?? at) && seen.at <= at);
  // A pod that has finished may lose its address without getting a new sandbox.
  const addresses = since
    .filter(({ state }) => !isFinal(state) || state.status?.podIP)
    .map(({ state }) => state.status?.podIP);
  return addresses.every((address) => address && address === addresses[0]);
}

/** Whether the pod's policy alone decides, and forbids a restart after this exit. */
function mayNotRestart({ pod, before }: Change): boolean {
  const container = containersIn(pod).find(({ name }) => name === before.name);
  const exit = before.state?.terminated;
  const policy = pod.spec?.restartPolicy;
  if (!exit || container?.restartPolicy) return false;
  if (!container) return true;
  // A new sandbox runs the init containers again.
  return (
    policy === "Never" ||
    (policy === "OnFailure" && exit.exitCode === 0 && kindIn(pod, before.name) === "an app container")
  );
}

export const CONTAINER_INVARIANTS: WatchInvariant[] = [
  {
    id: "terminated-stays-terminated",
    title: "a container that may not restart stays terminated",
    promise: PROMISES.restartPolicy,
    symptoms: { "leaves-terminated": ["container", "state", "reason", "restartPolicy"] },
    *judge(watched) {
      for (const { at, pod, after } of changesOfContainers(watched).filter(mayNotRestart)) {
        const observed = `${kindIn(pod, after.name)} is ${stateName(after)} again under ${pod.spec?.restartPolicy}`;
        yield must(
          Boolean(after.state?.terminated),
          at,
          symptom("leaves-terminated", observed, {
            container: ROLES[kindIn(pod, after.name)],
            state: stateOf(after),
            reason: stateReasonOf(after),
            restartPolicy: pod.spec?.restartPolicy ?? "Always",
          }),
          after.name,
        );
      }
    },
  },
  {
    id: "restart-count-never-falls",
    title: "a container's restartCount never falls",
    promise: PROMISES.status,
    symptoms: { "count-falls": ["container", "state", "reason", "deletedAndFinished", "resizing"] },
    *judge(watched) {
      for (const change of changesOfContainers(watched)) {
        const { at, pod, before, after } = change;
        yield must(
          // It may begin anew when the runtime's state is lost with the sandbox, as at a restart of the node.
          after.restartCount >= before.restartCount || (after.restartCount === 0 && !hasSameSandbox(watched, change)),
          at,
          symptom("count-falls", `it falls for ${kindIn(pod, after.name)} that is ${stateName(after)}`, {
            container: ROLES[kindIn(pod, after.name)],
            state: stateOf(after),
            reason: stateReasonOf(after),
            deletedAndFinished: isFinal(pod) && pod.metadata?.deletionTimestamp !== undefined,
            resizing: isResizing(pod),
          }),
          `${after.name}: from ${before.restartCount} to ${after.restartCount}`,
        );
      }
    },
  },
  {
    id: "ready-needs-started",
    title: "a ready container has started, and a started one runs",
    promise: PROMISES.status,
    symptoms: {
      "wrongly-ready": ["container", "state", "started", "startupProbe"],
      "started-not-running": ["container", "state", "reason"],
    },
    *judge({ states }) {
      for (const { state: pod, at } of states) {
        for (const status of statusesIn(pod)) {
          const { name, ready, started, state } = status;
          const kind = kindIn(pod, name);
          const startupProbe = containersIn(pod).some((it) => it.name === name && it.startupProbe);
          // An init container is shown as ready once it has succeeded.
          if (ready && kind !== "an init container")
            yield must(
              started !== false && Boolean(state?.running),
              at,
              symptom(
                "wrongly-ready",
                `${kind} is ready, ${stateName(status)} and ${started === false ? "not " : ""}started`,
                { container: ROLES[kind], state: stateOf(status), started: started !== false, startupProbe },
              ),
              name,
            );
          else if (started)
            yield must(
              Boolean(state?.running),
              at,
              symptom("started-not-running", `${kind} is started and ${stateName(status)}`, {
                container: ROLES[kind],
                state: stateOf(status),
                reason: stateReasonOf(status),
              }),
              name,
            );
        }
      }
    },
  },
  {
    id: "one-status-a-container",
    title: "each status belongs to a container of the pod, which has no other",
    promise: PROMISES.status,
    symptoms: { "foreign-status": ["mirror"], "two-statuses": [] },
    *judge({ states }) {
      for (const { state, at } of states) {
        const lists = [
          [state.status?.initContainerStatuses, state.spec?.initContainers],
          [state.status?.containerStatuses, state.spec?.containers],
        ] as const;
        for (const [statuses = [], containers = []] of lists) {
          for (const { name } of statuses) {
            const isDeclared = containers.some((container) => container.name === name);
            yield must(
              isDeclared,
              at,
              symptom("foreign-status", `a status belongs to no container${isMirror(state) ? " of a mirror" : ""}`, {
                mirror: isMirror(state),
              }),
              name,
            );
            yield must(
              statuses.filter((other) => other.name === name).length === 1,
              at,
              symptom("two-statuses", "a container has two"),
              name,
            );
          }
        }
      }
    },
  },
];
