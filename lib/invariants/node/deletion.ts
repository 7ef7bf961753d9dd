// What a deletion promises.
import { must, owes, PROMISES, symptom, type NodeInvariant } from "../invariant.js";
import { isAlive, stoppedAt, timeOf, type Instance, type Life } from "../life.js";
import { containersIn, isFinal, phaseName, phaseOf, reasonOf, ROLES } from "../../kube/statuses.js";

/** The least that the kubelet leaves after a preStop hook, and what a busy runtime adds. */
const OVERRUN_SECONDS = 2 + 6;
/** For a signal or a start that was under way, and for periods that are rounded to seconds. */
const MARGIN_SECONDS = 2;
/** A sandbox that died gives its address back only when it is collected, which happens each minute. */
const COLLECTION_SECONDS = 70;

/** Whether nothing but one deletion with its own grace period ended the pod. */
function endedGracefully(life: Life): boolean {
  const deletions = life.acts("delete");
  const wasFinal = life.states.some(({ state, at }) => isFinal(state) && (at < life.deletedAt || state.status?.reason));
  const isPlain = deletions.length > 0 && deletions.every(({ step }) => !("how" in step && step.how));
  // A new kubelet knows nothing of a static pod whose manifest is gone, not even its grace period.
  const isForgotten = life.plan.static && life.hadFault(life.deletedAt, Infinity, "kubelet");
  return isPlain && !wasFinal && !isForgotten && !life.wasRestored && !life.plan.deadline;
}

/** The instances that a graceful deletion stopped, and that have ended. */
function stoppedByDeletion(life: Life): (Instance & { deadBy: number })[] {
  if (!endedGracefully(life)) return [];
  return life.instances.filter((instance): instance is Instance & { deadBy: number } => {
    const { startedAt, aliveUntil, deadBy } = instance;
    const wasRunning = startedAt < life.deletedAt - MARGIN_SECONDS && aliveUntil > life.deletedAt;
    return (
      wasRunning &&
      deadBy !== undefined &&
      stoppedAt(instance) > life.deletedAt &&
      !life.hasOwnEnd(instance) &&
      !life.hadFault(startedAt, deadBy, "runtime")
    );
  });
}

/** Those that must have ended before a sidecar is stopped. */
function behind(life: Life, { container }: Instance): Instance[] {
  const order = containersIn(life.manifest);
  return life.instances.filter(
    (it) => it.kind !== "an init container" && order.indexOf(it.container) > order.indexOf(container),
  );
}

export const DELETION_INVARIANTS: NodeInvariant[] = [
  {
    id: "grace-period-is-given",
    title: "a deleted pod's containers get preStop, then SIGTERM, and SIGKILL only after the grace period",
    promise: PROMISES.termination,
    symptoms: {
      "no-sigterm": ["container", "kubeletRestarted"],
      "killed-early": ["container", "kubeletRestarted"],
      "no-pre-stop": ["container", "kubeletRestarted"],
    },
    isTimed: true,
    *judge(life) {
      for (const instance of life.graceSeconds > OVERRUN_SECONDS ? stoppedByDeletion(life) : []) {
        const { kind, container, exitCode, deadBy } = instance;
        const term = timeOf(instance, "gets SIGTERM");
        const kubeletRestarted = life.hadFault(life.deletedAt, deadBy);
        const when = kubeletRestarted ? " after a kubelet restart" : "";
        if (exitCode === undefined) {
          const seconds = deadBy - life.deletedAt;
          yield must(
            term < Infinity,
            deadBy,
            symptom("no-sigterm", `${kind} is killed without SIGTERM${when}`, {
              container: ROLES[kind],
              kubeletRestarted,
            }),
            container.name,
          );
          yield must(
            seconds > life.graceSeconds - MARGIN_SECONDS,
            deadBy,
            symptom("killed-early", `${kind} is killed early${when}`, { container: ROLES[kind], kubeletRestarted }),
            `${container.name}: after ${seconds.toFixed(1)} of ${life.graceSeconds} s`,
          );
        }
        if (container.lifecycle?.preStop && term < Infinity)
          yield must(
            timeOf(instance, "preStop begins") < term,
            term,
            symptom("no-pre-stop", `${kind} gets SIGTERM without preStop${when}`, {
              container: ROLES[kind],
              kubeletRestarted,
            }),
            container.name,
          );
      }
    },
  },
  {
    id: "grace-period-is-a-limit",
    title: "a container's preStop hook and its time after SIGTERM together last no longer than the grace period",
    promise: PROMISES.hooks,
    symptoms: { outlives: ["preStop", "keptFromSigterm"] },
    isTimed: true,
    *judge(life) {
      for (const instance of life.instances) {
        const [began, { aliveUntil, container }] = [stoppedAt(instance), instance];
        // A restart begins the period anew, and a static pod that is gone has none.
        if (began === Infinity || life.hadFault(Math.min(began, life.deletedAt), aliveUntil)) continue;
        const sinceTerm = aliveUntil - Math.min(timeOf(instance, "gets SIGTERM"), aliveUntil);
        const keptFromSigterm = sinceTerm <= life.graceSeconds + OVERRUN_SECONDS;
        const hook = container.lifecycle?.preStop ? " with a preStop hook" : "";
        const detail = `${container.name}: ${(aliveUntil - began).toFixed(1)} of ${life.graceSeconds} s`;
        yield must(
          aliveUntil - began <= life.graceSeconds + OVERRUN_SECONDS,
          aliveUntil,
          symptom("outlives", `a container${hook} outlives it`, { preStop: hook !== "", keptFromSigterm }),
          detail,
        );
      }
    },
  },
  {
    id: "deleted-pod-goes",
    title: "a deleted pod's processes end, and its object then goes",
    promise: PROMISES.termination,
    symptoms: { "process-lives": ["staticOrGone", "after"], "object-stays": ["lacksVolume", "phase"] },
    *judge(life) {
      if (life.isWanted) return;
      const alive = life.instances.find(isAlive);
      const lastFault = (["runtime", "kubelet"] as const).find((of) => life.hadFault(life.deletedAt, Infinity, of));
      const pod = life.plan.static ? "a static pod" : life.latest ? "a pod" : "a pod that is gone";
      const when = lastFault ? ` after a ${lastFault} restart` : "";
      yield owes(
        !alive,
        symptom("process-lives", `a process of ${pod} lives on${when}`, {
          staticOrGone: Boolean(life.plan.static) || !life.latest,
          after: lastFault ? `${lastFault}-restart` : "nothing",
        }),
        alive?.container.name,
        2 * life.graceSeconds,
      );
      const waits = life.plan.volume === "missing" || life.acts("delete the source").length > 0;
      const which = waits ? "that lacks a volume" : `in ${phaseName(life.latest)}${when}`;
      if (!alive && !life.plan.static)
        yield owes(
          !life.latest,
          symptom("object-stays", `the object of a pod ${which} stays`, {
            lacksVolume: waits,
            phase: phaseOf(life.latest),
          }),
        );
    },
  },
  {
    id: "object-outlives-processes",
    title: "after a graceful deletion, a pod's object outlives its processes",
    promise: PROMISES.termination,
    symptoms: { "process-lives": ["container"] },
    *judge(life) {
      const { goneAt } = life;
      if (goneAt === undefined || life.plan.static || !endedGracefully(life)) return;
      for (const { aliveUntil, kind, container } of life.instances)
        yield must(
          aliveUntil <= goneAt,
          goneAt,
          symptom("process-lives", `${kind} lives when its pod is gone`, { container: ROLES[kind] }),
          container.name,
        );
    },
  },
  {
    id: "deleted-pod-gets-final-phase",
    title: "a deleted pod has a final phase before it goes",
    promise: PROMISES.phase,
    symptoms: { "goes-unfinished": ["phase", "reason"] },
    versions: ">=1.27",
    *judge(life) {
      const last = life.states.at(-1)?.state;
      if (life.goneAt !== undefined && !life.plan.static && endedGracefully(life))
        yield must(
          isFinal(last),
          life.goneAt,
          symptom("goes-unfinished", `it goes as ${phaseName(last)}`, { phase: phaseOf(last), reason: reasonOf(last) }),
        );
    },
  },
  {
    id: "nothing-starts-while-stopping",
    title: "once the kubelet has begun to stop a deleted pod, none of its containers starts",
    promise: PROMISES.lifecycleTests,
    symptoms: { starts: ["container"] },
    isTimed: true,
    *judge(life) {
      const began = Math.min(...stoppedByDeletion(life).map(stoppedAt));
      for (const { startedAt, kind, container } of began < Infinity ? life.instances : [])
        yield must(
          startedAt < began + MARGIN_SECONDS,
          startedAt,
          symptom("starts", `${kind} starts`, { container: ROLES[kind] }),
          container.name,
        );
    },
  },
  {
    id: "sidecars-stop-last",
    title: "a sidecar gets SIGTERM when the app containers and the later sidecars have ended",
    promise: PROMISES.sidecarTermination,
    symptoms: { "stopped-early": ["container"], "stopped-late": ["initialising"] },
    isTimed: true,
    *judge(life) {
      for (const sidecar of stoppedByDeletion(life).filter(({ kind }) => kind === "a sidecar")) {
        const { name, lifecycle } = sidecar.container;
        const term = timeOf(sidecar, "gets SIGTERM");
        // When the grace period ends, all get it together.
        const isAtEnd = term > life.deletedAt + life.graceSeconds - MARGIN_SECONDS;
        const others = behind(life, sidecar);
        for (const { aliveUntil, kind, container } of isAtEnd ? [] : others)
          yield must(
            aliveUntil <= term,
            term,
            symptom("stopped-early", `it gets SIGTERM while ${kind} lives`, { container: ROLES[kind] }),
            `${name} before ${container.name}`,
          );
        if (term === Infinity || life.hadFault(life.deletedAt, term)) continue;
        const hookEnd = lifecycle?.preStop ? timeOf(sidecar, "preStop ends") : 0;
        const turn = Math.max(life.deletedAt, hookEnd, ...others.map(({ deadBy = Infinity }) => deadBy));
        const isLate = isAtEnd && term - turn > OVERRUN_SECONDS + MARGIN_SECONDS;
        const initialising = !others.some((it) => it.kind === "an app container" && it.sandbox === sidecar.sandbox);
        const stage = initialising ? " of a pod that is initialising" : "";
        yield must(
          !isLate,
          term,
          symptom("stopped-late", `a sidecar${stage} gets it only when the grace period ends`, { initialising }),
          `${name}: ${(term - turn).toFixed(1)} s after its turn`,
        );
      }
    },
  },
  {
    id: "nothing-is-left",
    title: "a pod that has gone leaves no folder, mount, cgroup or address on the node",
    promise: PROMISES.lifetime,
    symptoms: { leftover: ["what"] },
    *judge(life, { looks }) {
      if (life.isWanted || life.latest || life.instances.some(isAlive)) return;
      const uid = life.plan.static ? life.instances[0]?.podUid : life.states[0]?.state.metadata?.uid;
      if (!uid) return;
      // A runtime that ends inside a CNI call may leak an address.
      const addresses = life.hadFault(life.createdAt, Infinity, "runtime")
        ? []
        : life.states.map(({ state }) => state.status?.podIP);
      const traces = looks.at(-1)?.traces ?? [];
      for (const kind of ["mount", "folder", "cgroup", "address"]) {
        const left = traces.find(
          (trace) =>
            trace.kind === kind &&
            (trace.path.replaceAll("_", "-").includes(uid) || addresses.includes(trace.path.split("/").at(-1))),
        );
        yield owes(!left, symptom("leftover", `its ${kind} stays`, { what: kind }), left?.path, COLLECTION_SECONDS);
      }
    },
  },
];
