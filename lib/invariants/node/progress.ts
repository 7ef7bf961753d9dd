// What the kubelet owes a pod that it should run, and what it may not do to one that runs.
import type { Container } from "../../kube/objects.js";
import type { Facts } from "../../model/symptom.js";
import { must, owes, PROMISES, symptom, type Judgement, type NodeInvariant, type Symptom } from "../invariant.js";
import { isAlive, stoppedAt, type Instance, type Life } from "../life.js";
import {
  containersIn,
  isFinal,
  isTrue,
  kindIn,
  phaseName,
  phaseOf,
  ROLES,
  stateName,
  stateOf,
  stateReasonOf,
  statusesIn,
  statusIn,
} from "../../kube/statuses.js";
import { isReady } from "./probes.js";
import { passedAt } from "./runs.js";

const LONGEST_BACK_OFF_SECONDS = 300;

function hasFinished(life: Life, { name }: Container, by = Infinity): boolean {
  if (life.policy === "Never" && life.hasFailedToStart(name, by)) return true;
  const last = life.instancesOf(name).findLast(({ startedAt }) => startedAt < by);
  if (!last || last.deadBy === undefined || last.aliveUntil > by || life.policy === "Always") return false;
  return (
    life.policy === "Never" ||
    (last.exitCode === 0 && !life.acts("fail the liveness probe").some(({ instance }) => instance === last.id))
  );
}

const ENDINGS = {
  deadline: "its deadline has passed",
  "apps-ended": "its app containers have ended",
  "init-failed": "an init container has failed",
  "lost-sandbox": "it has lost its sandbox under Never",
};

/** Why the pod is over by a moment, if it is. */
function endingOf(life: Life, by = Infinity): keyof typeof ENDINGS | undefined {
  const { instances, manifest, policy } = life;
  if (life.plan.deadline) return "deadline";
  if (manifest.spec?.containers.every((app) => hasFinished(life, app, by))) return "apps-ended";
  if (policy !== "Never") return undefined;
  if (
    instances.some((it) => it.kind === "an init container" && !isAlive(it) && it.aliveUntil <= by && it.exitCode !== 0)
  )
    return "init-failed";
  const inits = (manifest.spec?.initContainers ?? []).filter(({ restartPolicy }) => !restartPolicy);
  if (inits.some(({ name }) => life.hasFailedToStart(name, by))) return "init-failed";
  const loss = life
    .acts("lose the sandbox")
    .find(({ at }) => at < by && instances.some(({ startedAt }) => startedAt < at));
  return loss && !instances.some(({ startedAt }) => startedAt > loss.endedAt) ? "lost-sandbox" : undefined;
}

/** The instances of the sandbox that the pod has now. */
function current(life: Life): Instance[] {
  const lostAt = life.acts("lose the sandbox").at(-1)?.at ?? 0;
  const last = life.instances.at(-1);
  const isLost = life.instances.some(({ sandbox, startedAt }) => sandbox === last?.sandbox && startedAt < lostAt);
  return isLost && !life.instances.some(isAlive)
    ? []
    : life.instances.filter(({ sandbox }) => sandbox === last?.sandbox);
}

/** The containers whose turn it is to run. */
function due(life: Life): Container[] {
  if (!life.shouldRun || endingOf(life)) return [];
  const { initContainers = [], containers = [] } = life.manifest.spec ?? {};
  const ran = current(life);
  const isInitialised = ran.some(({ kind }) => kind === "an app container");
  const running: Container[] = [];
  for (const container of initContainers) {
    const own = ran.filter((instance) => instance.container === container);
    const hasPassed =
      isInitialised || (container.restartPolicy ? own.slice(-1) : own).some((it) => passedAt(it) < Infinity);
    if (container.restartPolicy || !hasPassed) running.push(container);
    // While the pod initialises, a sidecar that is down or not yet started again holds up those behind it.
    if (!hasPassed || (!isInitialised && container.restartPolicy && !own.some(isAlive))) return running;
  }
  return [...running, ...containers.filter((app) => !hasFinished(life, app))];
}

/** A symptom with the worst that has been done to the pod so far. */
function withCircumstances(life: Life, code: string, what: string, facts: Facts = {}): Symptom {
  const { policy: restartPolicy } = life;
  if (life.acts("lose the sandbox").length > 0) {
    const observed = `${what}, after a lost sandbox${restartPolicy === "Always" ? "" : ` under ${restartPolicy}`}`;
    return symptom(code, observed, { ...facts, after: "lost-sandbox", restartPolicy });
  }
  const fault = (["runtime", "kubelet"] as const).find((of) => life.hadFault(life.createdAt, Infinity, of));
  if (!fault) return symptom(code, what, { ...facts, after: "nothing" });
  return symptom(code, `${what}, after a ${fault} restart`, { ...facts, after: `${fault}-restart` });
}

function standstill(life: Life, name: string): Symptom {
  const status = statusIn(life.latest, name);
  const kind = kindIn(life.manifest, name);
  const container = ROLES[kind];
  const lastEnd = status?.state?.terminated ?? status?.lastState?.terminated;
  const resizes = life.acts("resize");
  if (lastEnd?.reason === "StartError" && resizes.length > 0) {
    const resized = resizes.some(({ step }) => "container" in step && step.container === name);
    return symptom("start-fails-after-resize", `${kind} cannot be started, after a resize`, { container, resized });
  }
  const facts = { container, state: stateOf(status), reason: stateReasonOf(status) };
  return withCircumstances(life, "not-started", `${kind} stays ${stateName(status)}`, facts);
}

const CIRCUMSTANCES = ["after", "restartPolicy"];
const STANDSTILLS = {
  "not-started": ["container", "state", "reason", ...CIRCUMSTANCES],
  "start-fails-after-resize": ["container", "resized"],
};
const STOPS = { stopped: ["container", "reason", "kubeletRestarted", "awaitsDevices"] };

function* starts(life: Life, { again }: { again: boolean }): Generator<Judgement> {
  for (const { name } of due(life)) {
    const own = current(life).filter(({ container }) => container.name === name);
    if (own.length > 0 !== again) continue;
    const backOff = Math.min(5 * 2 ** life.instancesOf(name).length, LONGEST_BACK_OFF_SECONDS);
    yield owes(own.some(isAlive), standstill(life, name), name, backOff);
  }
}

/** Whether the kubelet had no reason to stop it. A runtime that restarts as it starts a container may lose that. */
function isLeftAlone(life: Life, instance: Instance): boolean {
  const { startedAt, exitCode, deadBy = Infinity } = instance;
  const end = Math.min(stoppedAt(instance), exitCode === undefined ? deadBy : Infinity);
  const wasEvicted = life.states.some(({ state }) => ["Evicted", "Preempting"].includes(state.status?.reason ?? ""));
  const wasStarting = life.hadFault(startedAt - 1, Math.min(life.shownAt(instance), end), "runtime");
  return (
    end === Infinity ||
    life.deletedAt < end ||
    life.hasOwnEnd(instance) ||
    wasEvicted ||
    wasStarting ||
    endingOf(life, end) !== undefined
  );
}

/** Whether the container that has the pod's device had no process when the kubelet last went away before a moment. */
function awaitsDevices(life: Life, moment: number): boolean {
  const { device, apps } = life.plan;
  const at = life.kubeletLeftBefore(moment);
  return Boolean(device) && at !== undefined && !life.ranAt(apps[0]!.name, at);
}

function* survivals(life: Life, { ofRuntime }: { ofRuntime: boolean }): Generator<Judgement> {
  for (const instance of life.instances) {
    const { startedAt, kind, container, deadBy = Infinity } = instance;
    const end = Math.min(stoppedAt(instance), deadBy);
    if (life.hadFault(startedAt, end, "runtime") !== ofRuntime) continue;
    const reason = life.states.at(-1)?.state.status?.reason;
    const kubeletRestarted = !ofRuntime && life.hadFault(startedAt, end, "kubelet");
    const when = kubeletRestarted ? " after a kubelet restart" : "";
    yield must(
      isLeftAlone(life, instance),
      end,
      symptom("stopped", `${reason ? `a pod that is then ${reason}` : kind} is stopped${when}`, {
        container: ROLES[kind],
        reason: reason ?? "none",
        kubeletRestarted,
        awaitsDevices: awaitsDevices(life, end),
      }),
      container.name,
    );
  }
}

export const PROGRESS_INVARIANTS: NodeInvariant[] = [
  {
    id: "exited-container-restarts",
    title: "a container that has exited is restarted within its back-off, if its policy says so",
    promise: PROMISES.restartPolicy,
    symptoms: STANDSTILLS,
    judge: (life) => starts(life, { again: true }),
  },
  {
    id: "pod-makes-progress",
    title: "every pod runs, finishes or says why it waits, and the node turns Ready",
    promise: PROMISES.lifetime,
    symptoms: {
      ...STANDSTILLS,
      "node-not-ready": [],
      "not-finished": ["phase", "ending", "appStarted"],
      "no-status": [],
    },
    *judge(life, { nodeReady }) {
      yield owes(nodeReady.at(-1)?.state === "True", symptom("node-not-ready", "the node stays NotReady"));
      yield* starts(life, { again: false });
      const { latest } = life;
      if (!life.isWanted || life.plan.static) return;
      const ending = endingOf(life);
      const appStarted = life.instances.some(({ kind }) => kind === "an app container");
      if (ending && life.shouldRun)
        yield owes(
          false,
          symptom("not-finished", `a pod stays ${phaseName(latest)} although ${ENDINGS[ending]}`, {
            phase: phaseOf(latest),
            ending,
            appStarted,
          }),
          undefined,
          2 * life.graceSeconds,
        );
      yield owes(isFinal(latest) || statusesIn(latest ?? {}).length > 0, symptom("no-status", "a pod gets no status"));
    },
  },
  {
    id: "status-tells-the-truth",
    title: "a pod's status comes to show what runs",
    promise: PROMISES.states,
    symptoms: {
      "wrong-state": ["container", "runs", "state", "reason", ...CIRCUMSTANCES],
      "not-shown-pending": ["phase", ...CIRCUMSTANCES],
      "not-shown-running": ["phase", ...CIRCUMSTANCES],
      "static-pod-not-shown-running": ["phase", "initContainers"],
      "not-shown-ready": CIRCUMSTANCES,
    },
    *judge(life) {
      const { latest } = life;
      if (!latest || !life.shouldRun || endingOf(life)) return;
      for (const { name } of containersIn(life.manifest)) {
        const status = statusIn(latest, name);
        const alive = life.instancesOf(name).find(isAlive);
        const isShown = alive
          ? life.shownAt(alive) < Infinity && Boolean(status?.state?.running)
          : !status?.state?.running;
        yield owes(
          isShown,
          withCircumstances(
            life,
            "wrong-state",
            `${kindIn(latest, name)} that ${alive ? "runs" : "has ended"} is shown as ${stateName(status)}`,
            {
              container: ROLES[kindIn(latest, name)],
              runs: alive !== undefined,
              state: stateOf(status),
              reason: stateReasonOf(status),
            },
          ),
          name,
        );
      }
      const alive = life.instances.filter(isAlive);
      const phase = phaseOf(latest);
      const apps = alive.filter(({ kind }) => kind === "an app container");
      const runsAll = apps.length === latest.spec?.containers.length;
      if (alive.some(({ kind }) => kind === "an init container"))
        yield owes(
          latest.status?.phase === "Pending",
          withCircumstances(life, "not-shown-pending", `a pod that initialises is shown as ${phaseName(latest)}`, {
            phase,
          }),
        );
      // A new kubelet has no earlier status of a static pod to go by.
      const isRebuilt = life.plan.static && life.hadFault(life.createdAt, Infinity, "kubelet");
      if (runsAll)
        yield owes(
          latest.status?.phase === "Running",
          isRebuilt
            ? symptom(
                "static-pod-not-shown-running",
                `a static pod that runs is shown as ${phaseName(latest)}, after a kubelet restart`,
                { phase, initContainers: Boolean(life.plan.init?.length) },
              )
            : withCircumstances(life, "not-shown-running", `a pod that runs is shown as ${phaseName(latest)}`, {
                phase,
              }),
        );
      if (runsAll && due(life).every(({ name }) => life.instancesOf(name).some((it) => isAlive(it) && isReady(it))))
        yield owes(
          isTrue(latest, "Ready"),
          withCircumstances(life, "not-shown-ready", "a pod whose containers are ready is not Ready"),
        );
    },
  },
  {
    id: "containers-are-left-alone",
    title: "no container is stopped without a cause, and a restart of the kubelet is none",
    promise: PROMISES.kubeletRestart,
    symptoms: STOPS,
    judge: (life) => survivals(life, { ofRuntime: false }),
  },
  {
    id: "containers-survive-the-runtime",
    title: "a restart of the runtime stops no running container",
    promise: PROMISES.runtimeRestart,
    symptoms: STOPS,
    judge: (life) => survivals(life, { ofRuntime: true }),
  },
];
