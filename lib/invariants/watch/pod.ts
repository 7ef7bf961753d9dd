// What a pod's own status promises, judged by the watch alone.
import type { Container, ContainerStatus, Pod } from "../../kube/objects.js";
import { must, PROMISES, symptom, type WatchInvariant } from "../invariant.js";
import {
  changesIn,
  isFinal,
  isTrue,
  kindIn,
  phaseName,
  phaseOf,
  reasonOf,
  statusesIn,
  statusIn,
} from "../../kube/statuses.js";

function exitCodeOf({ state, lastState }: ContainerStatus): number | undefined {
  return (state?.terminated ?? lastState?.terminated)?.exitCode;
}

/** The control plane fails the pods of a node that is lost, whatever runs there. */
function isKubeletsPhase({ status }: Pod): boolean {
  return !status?.conditions?.some(({ reason }) => reason === "DeletionByPodGC");
}

function isEnding(pod: Pod): boolean {
  const apps = pod.status?.containerStatuses ?? [];
  const haveEnded =
    pod.spec?.restartPolicy !== "Always" && apps.length > 0 && apps.every(({ state }) => state?.terminated);
  return isFinal(pod) || haveEnded || pod.metadata?.deletionTimestamp !== undefined;
}

function asksForDevices({ resources }: Container): boolean {
  return Object.keys(resources?.limits ?? {}).some((resource) => resource.includes("/"));
}

function awaitsDevices(pod: Pod): boolean {
  return pod.spec?.containers.some((app) => asksForDevices(app) && !statusIn(pod, app.name)?.state?.running) ?? false;
}

/** Whether none of a pod's containers runs, and it later has one that it has not now. */
function startsAllAnew(pod: Pod, later: Pod[]): boolean {
  const statuses = statusesIn(pod);
  const isNew = ({ containerID }: ContainerStatus): boolean =>
    containerID !== undefined && !statuses.some((status) => status.containerID === containerID);
  return (
    statuses.length > 0 &&
    !statuses.some(({ state }) => state?.running) &&
    later.flatMap((each) => statusesIn(each)).some(isNew)
  );
}

function isRejection(pod: Pod): boolean {
  return isFinal(pod) && /^Pod (was rejected|Predicate)/.test(pod.status?.message ?? "");
}

export const POD_INVARIANTS: WatchInvariant[] = [
  {
    id: "final-phase-stays",
    title: "Succeeded and Failed never change",
    promise: PROMISES.phase,
    symptoms: { "phase-changes": ["formerPhase", "formerReason", "phase", "reason"] },
    *judge({ states }) {
      for (const [{ state: before }, { state, at }] of changesIn(states))
        if (isFinal(before))
          yield must(
            state.status?.phase === before.status?.phase,
            at,
            symptom("phase-changes", `${before.status?.phase} turns into ${phaseName(state)}`, {
              formerPhase: phaseOf(before),
              formerReason: reasonOf(before),
              phase: phaseOf(state),
              reason: reasonOf(state),
            }),
          );
    },
  },
  {
    id: "final-phase-shows-nothing-running",
    title: "a pod in a final phase shows no running container",
    promise: PROMISES.phase,
    symptoms: { "shown-running": ["phase", "reason"] },
    *judge({ states }) {
      for (const { state, at } of states.filter(({ state }) => isFinal(state) && isKubeletsPhase(state)))
        for (const { name, state: now } of statusesIn(state))
          yield must(
            !now?.running,
            at,
            symptom("shown-running", `${phaseName(state)} with a container shown as running`, {
              phase: phaseOf(state),
              reason: reasonOf(state),
            }),
            name,
          );
    },
  },
  {
    id: "phase-follows-exit-codes",
    title: "the final phase follows the exit codes of all containers but sidecars",
    promise: PROMISES.phase,
    symptoms: { "wrongly-succeeded": [], "wrongly-failed": [] },
    *judge({ states }) {
      // Eviction, a deadline, rejection and shutdown give a reason, and fail a pod anyway.
      const { state, at = 0 } = states.find(({ state }) => isFinal(state)) ?? {};
      if (!state || state.status?.reason || !isKubeletsPhase(state)) return;
      const codesOf = (...kinds: string[]): (number | undefined)[] =>
        statusesIn(state)
          .filter(({ name }) => kinds.includes(kindIn(state, name)))
          .map(exitCodeOf);
      const [apps, all] = [codesOf("an app container"), codesOf("an app container", "an init container")];
      const haveSucceeded = (codes: (number | undefined)[]): boolean =>
        apps.length > 0 && codes.every((code) => code === 0);
      yield state.status?.phase === "Succeeded"
        ? must(
            haveSucceeded(apps),
            at,
            symptom("wrongly-succeeded", "Succeeded although an app container did not exit with 0"),
            apps.join(),
          )
        : must(!haveSucceeded(all), at, symptom("wrongly-failed", "Failed although every container exited with 0"));
    },
  },
  {
    id: "ready-needs-containers",
    title: "a pod is Ready only with its containers and its gates, and not once it has finished",
    promise: PROMISES.readiness,
    symptoms: {
      "ready-when-finished": ["phase", "reason"],
      "containers-not-ready": [],
      "app-not-ready": [],
      "gate-never-true": [],
    },
    *judge({ states }) {
      for (const [index, { state, at }] of states.entries()) {
        if (!isTrue(state, "Ready") || !isKubeletsPhase(state)) continue;
        yield must(
          !isFinal(state),
          at,
          symptom("ready-when-finished", `Ready while ${phaseName(state)}`, {
            phase: phaseOf(state),
            reason: reasonOf(state),
          }),
        );
        yield must(
          isTrue(state, "ContainersReady"),
          at,
          symptom("containers-not-ready", "Ready without ContainersReady"),
        );
        for (const { name, ready } of state.status?.containerStatuses ?? [])
          yield must(ready, at, symptom("app-not-ready", "Ready with an app container that is not ready"), name);
        // The kubelet follows a gate that closes only with its next sync.
        for (const { conditionType } of state.spec?.readinessGates ?? []) {
          const wasOpen = states.slice(0, index + 1).some((earlier) => isTrue(earlier.state, conditionType));
          yield must(
            wasOpen,
            at,
            symptom("gate-never-true", "Ready although a readiness gate was never true"),
            conditionType,
          );
        }
      }
    },
  },
  {
    id: "start-time-and-address-stay",
    title: "startTime never changes, and the pod's IP changes only with its sandbox",
    promise: PROMISES.status,
    symptoms: {
      "start-time-changes": ["phase", "reason"],
      "address-missing": ["statusesLost", "ending", "initDevices", "awaitsDevices"],
    },
    *judge({ states }) {
      for (const [index, [{ state: before }, { state, at }]] of changesIn(states).entries()) {
        const { startTime, podIP } = before.status ?? {};
        if (startTime)
          yield must(
            state.status?.startTime === startTime,
            at,
            symptom("start-time-changes", `startTime changes in ${phaseName(state)}`, {
              phase: phaseOf(state),
              reason: reasonOf(state),
            }),
          );
        // An address that comes back was never lost, unless a new sandbox has got the same one, as after a reboot.
        const mayHaveNewSandbox = startsAllAnew(
          state,
          states.slice(index + 2).map((later) => later.state),
        );
        const comesBack = states.slice(index + 2).find((later) => later.state.status?.podIP === podIP);
        // A kubelet that rejects a running pod replaces its whole status, and gives the reason once the pod has stopped.
        const isReplaced = statusesIn(state).length === 0;
        const isRejected =
          isRejection(state) || (isReplaced && states.slice(index + 2).some((later) => isRejection(later.state)));
        const statusesLost = isReplaced && statusesIn(before).length > 0;
        const ending = isEnding(comesBack?.state ?? state);
        const missing = statusesLost ? "the IP and every container's status are" : "the IP is";
        if (podIP && !before.spec?.hostNetwork && !isRejected && !mayHaveNewSandbox)
          yield must(
            Boolean(state.status?.podIP) || !comesBack,
            at,
            symptom("address-missing", `${missing} missing for a time`, {
              statusesLost,
              ending,
              initDevices: state.spec?.initContainers?.some(asksForDevices) ?? false,
              awaitsDevices: awaitsDevices(before),
            }),
            podIP,
          );
      }
    },
  },
  {
    id: "qos-class-stays",
    title: "a pod's QoS class never changes",
    promise: PROMISES.qos,
    symptoms: { "class-changes": ["lost", "phase", "rejected"] },
    *judge({ states }) {
      const hasReason = states.some(({ state }) => !["none", "DeadlineExceeded"].includes(reasonOf(state)));
      for (const [{ state: before }, { state, at }] of changesIn(states)) {
        const [was, is] = [before.status?.qosClass, state.status?.qosClass];
        // A rejection replaces the whole status, and its reason may come only once the pod has stopped.
        const rejected = statusesIn(state).length === 0 || hasReason;
        if (was)
          yield must(
            is === was,
            at,
            symptom("class-changes", `it ${is ? "changes" : "is lost"} in ${state.status?.phase}`, {
              lost: !is,
              phase: phaseOf(state),
              rejected,
            }),
            phaseName(state),
          );
      }
    },
  },
];
