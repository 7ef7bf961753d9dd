// What a pod holds of the node: its share at admission, its CPU limit, and its name if it is static.
import type { Pod } from "../../kube/objects.js";
import { parseQuantity } from "../../parse/quantity.js";
import { must, owes, PROMISES, symptom, type NodeInvariant } from "../invariant.js";
import { isAlive, livesIn } from "../life.js";
import { containersIn, isFinal, isTrue, ROLES } from "../../kube/statuses.js";

/** More than admission counts, which takes only the largest of the init containers. */
function mostRequested(pod: Pod, resource: "cpu" | "memory"): number {
  const amounts = containersIn(pod).map(({ resources }) => parseQuantity(resources?.requests?.[resource] ?? "0"));
  const ofPod = parseQuantity(pod.spec?.resources?.requests?.[resource] ?? "0");
  return (
    Math.max(
      ofPod,
      amounts.reduce((sum, amount) => sum + amount, 0),
    ) * (resource === "cpu" ? 1000 : 1)
  );
}

/** What pods of the cluster's own may have taken. */
const OTHERS_SHARE = 0.15;

export const RESOURCE_INVARIANTS: NodeInvariant[] = [
  {
    id: "finished-pods-hold-nothing",
    title: "a pod is rejected only if the pods that have not finished leave it no room",
    promise: PROMISES.runtimeRestart,
    symptoms: { rejected: ["kubeletRestarted"] },
    *judge(life, history) {
      if (life.plan.static || life.states.length === 0) return;
      const rejection = life.states.find(({ state }) => /^OutOf(cpu|memory)$/.test(state.status?.reason ?? ""));
      const resource = rejection?.state.status?.reason === "OutOfcpu" ? "cpu" : "memory";
      const at = rejection?.at ?? life.createdAt;
      const holders = livesIn(history).filter(
        (other) =>
          other.createdAt <= at &&
          (other.plan.static ?? !other.states.some((seen) => isFinal(seen.state) && seen.at < life.createdAt)),
      );
      const states = holders.map(({ manifest, states }) => [manifest, ...states.map(({ state }) => state)]);
      const requested = states.reduce(
        (sum, own) => sum + Math.max(...own.map((pod) => mostRequested(pod, resource))),
        0,
      );
      const hasRoom = requested < history.allocatable[resource] * (1 - OTHERS_SHARE);
      const kubeletRestarted = life.hadFault(life.createdAt, at, "kubelet");
      const when = kubeletRestarted ? " after a kubelet restart" : "";
      yield must(
        !rejection || !hasRoom,
        at,
        symptom("rejected", `a pod that fits is rejected${when}`, { kubeletRestarted }),
        rejection?.state.status?.message,
      );
    },
  },
  {
    id: "resize-is-applied",
    title: "a resize that fits reaches the container's cgroup, and one that cannot fit never does",
    promise: PROMISES.resize,
    symptoms: { "infeasible-applied": ["container"], "infeasible-unreported": [], "not-applied": ["container"] },
    *judge(life, { allocatable }) {
      const { latest } = life;
      if (life.acts("resize").length === 0) return;
      for (const { container, kind, sightings } of life.instances)
        for (const { cpuLimit = 0, look } of sightings)
          yield must(
            cpuLimit <= allocatable.cpu,
            look.at,
            symptom("infeasible-applied", `${kind} gets an infeasible limit`, { container: ROLES[kind] }),
            `${container.name}: ${cpuLimit}m`,
          );
      if (
        !latest ||
        !life.shouldRun ||
        isTrue(latest, "PodResizePending") ||
        /Infeasible|Deferred/.test(latest.status?.resize ?? "")
      )
        return;
      if (mostRequested(latest, "cpu") > allocatable.cpu) {
        yield owes(false, symptom("infeasible-unreported", "an infeasible resize is not reported"));
        return;
      }
      // The kubelet resizes nothing while the pod initialises.
      if (!life.instances.some((instance) => isAlive(instance) && instance.kind === "an app container")) return;
      for (const { container, kind, sightings } of life.instances.filter(isAlive)) {
        const asked = containersIn(latest).find(({ name }) => name === container.name)?.resources?.limits?.cpu;
        const has = sightings.at(-1)?.cpuLimit;
        if (asked && has)
          yield owes(
            Math.round(parseQuantity(asked) * 1000) === has,
            symptom("not-applied", `${kind} keeps another limit`, { container: ROLES[kind] }),
            `${container.name}: ${has}m for ${asked}`,
          );
      }
    },
  },
  {
    id: "static-pods-never-overlap",
    title: "static pods of one name never run at once",
    promise: PROMISES.podWorkers,
    symptoms: { overlap: [] },
    versions: ">=1.22",
    *judge(life, history) {
      const [first] = life.instances;
      const namesakes = livesIn(history).filter(
        (other) =>
          other.plan.static &&
          other.createdAt < life.createdAt &&
          other.manifest.metadata?.name === life.manifest.metadata?.name,
      );
      for (const earlier of life.plan.static && first ? namesakes : []) {
        const aliveUntil = Math.max(...earlier.instances.map((instance) => instance.aliveUntil));
        // A new kubelet knows the former pod only as an orphan, which it removes beside its other work.
        if (!life.hadFault(earlier.deletedAt, first!.startedAt, "kubelet"))
          yield must(
            aliveUntil <= first!.startedAt,
            first!.startedAt,
            symptom("overlap", "the new one starts while the former lives"),
            `${life.key} and ${earlier.key}`,
          );
      }
    },
  },
  {
    id: "static-pod-has-a-mirror",
    title: "the last manifest of a static pod has a mirror pod, and a removed one has none",
    promise: PROMISES.staticPods,
    symptoms: { "no-live-mirror": ["restored", "finished"], "mirror-stays": ["runtimeRestarted"] },
    *judge(life) {
      if (!life.plan.static) return;
      const hasMirror = life.latest !== undefined && !life.latest.metadata?.deletionTimestamp;
      const which = life.wasRestored ? "a restored manifest" : "a manifest";
      if (life.isWanted)
        yield owes(
          hasMirror && !isFinal(life.latest),
          symptom("no-live-mirror", `${which} has ${hasMirror ? "a finished" : "no"} mirror`, {
            restored: life.wasRestored,
            finished: hasMirror,
          }),
          undefined,
          2 * life.graceSeconds,
        );
      else if (!life.instances.some(isAlive))
        yield owes(
          !life.latest,
          symptom("mirror-stays", "a mirror outlives its manifest", {
            runtimeRestarted: life.hadFault(life.deletedAt, Infinity, "runtime"),
          }),
        );
    },
  },
];
