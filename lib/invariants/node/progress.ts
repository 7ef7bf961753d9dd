// What the kubelet owes a pod that it should run, and what it may not do to one that runs.
import type { Container } from "../../kube/objects.js";
import { must, owes, PROMISES, type Judgement, type NodeInvariant } from "../invariant.js";
import { isAlive, stoppedAt, type Instance, type Life } from "../life.js";
import { containersIn, isFinal, isTrue, kindIn, phaseName, stateName, statusesIn, statusIn } from "../statuses.js";
import { isReady } from "./probes.js";
import { passedAt } from "./runs.js";

const LONGEST_BACK_OFF_SECONDS = 300;

function hasFinished(life: Life, { name }: Container, by = Infinity): boolean {
  const last = life.instancesOf(name).findLast(({ startedAt }) => startedAt < by);
  if (!last || last.deadBy === undefined || last.aliveUntil > by || life.policy === "Always") return false;
  return (
    life.policy === "Never" ||
    (last.exitCode === 0 && !life.acts("fail the liveness probe").some(({ instance }) => instance === last.id))
  );
}

/** Why the pod is over by a moment, if it is. */
function endingOf(life: Life, by = Infinity): string | undefined {
  const { instances, manifest, policy } = life;
  if (life.plan.deadline) return "its deadline has passed";
  if (manifest.spec?.containers.every((app) => hasFinished(life, app, by))) return "its app containers have ended";
  if (policy !== "Never") return undefined;
  if (
    instances.some((it) => it.kind === "an init container" && !isAlive(it) && it.aliveUntil <= by && it.exitCode !== 0)
  )
    return "an init container has failed";
  const loss = life
    .acts("lose the sandbox")
    .find(({ at }) => at < by && instances.some(({ startedAt }) => startedAt < at));
  return loss && !instances.some(({ startedAt }) => startedAt > loss.endedAt)
    ? "it has lost its sandbox under Never"
    : undefined;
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

function circumstances(life: Life): string {
  if (life.acts("lose the sandbox").length > 0)
    return `, after a lost sandbox${life.policy === "Always" ? "" : ` under ${life.policy}`}`;
  const fault = (["runtime", "kubelet"] as const).find((of) => life.hadFault(life.createdAt, Infinity, of));
  return fault ? `, after a ${fault} restart` : "";
}

function standstill(life: Life, container: string): string {
  const status = statusIn(life.latest, container);
  const lastEnd = status?.state?.terminated ?? status?.lastState?.terminated;
  if (lastEnd?.reason === "StartError" && life.acts("resize").length > 0) return "cannot be started, after a resize";
  return `stays ${stateName(status)}${circumstances(life)}`;
}

function* starts(life: Life, { again }: { again: boolean }): Generator<Judgement> {
  for (const { name } of due(life)) {
    const own = current(life).filter(({ container }) => container.name === name);
    if (own.length > 0 !== again) continue;
    const backOff = Math.min(5 * 2 ** life.instancesOf(name).length, LONGEST_BACK_OFF_SECONDS);
    yield owes(own.some(isAlive), `${kindIn(life.manifest, name)} ${standstill(life, name)}`, name, backOff);
  }
}

/** Whether the kubelet had no reason to stop it. A runtime that restarts as it starts a container may lose that. */
function isLeftAlone(life: Life, instance: Instance): boolean {
  const { startedAt, exitCode, deadBy = Infinity } = instance;
  const end = Math.min(stoppedAt(instance), exitCode === undefined ? deadBy : Infinity);
  const wasEvicted = life.states.some(({ state }) => state.status?.reason === "Evicted");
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

function* survivals(life: Life, { ofRuntime }: { ofRuntime: boolean }): Generator<Judgement> {
  for (const instance of life.instances) {
    const { startedAt, kind, container, deadBy = Infinity } = instance;
    const end = Math.min(stoppedAt(instance), deadBy);
    if (life.hadFault(startedAt, end, "runtime") !== ofRuntime) continue;
    const reason = life.states.at(-1)?.state.status?.reason;
    const when = !ofRuntime && life.hadFault(startedAt, end, "kubelet") ? " after a kubelet restart" : "";
    yield must(
      isLeftAlone(life, instance),
      end,
      `${reason ? `a pod that is then ${reason}` : kind} is stopped${when}`,
      container.name,
    );
  }
}

export const PROGRESS_INVARIANTS: NodeInvariant[] = [
  {
    id: "exited-container-restarts",
    title: "a container that has exited is restarted within its back-off, if its policy says so",
    promise: PROMISES.restartPolicy,
    judge: (life) => starts(life, { again: true }),
  },
  {
    id: "pod-makes-progress",
    title: "every pod runs, finishes or says why it waits, and the node turns Ready",
    promise: PROMISES.lifetime,
    *judge(life, { nodeReady }) {
      yield owes(nodeReady.at(-1)?.state === "True", "the node stays NotReady");
      yield* starts(life, { again: false });
      const { latest } = life;
      if (!life.isWanted || life.plan.static) return;
      const ending = endingOf(life);
      if (ending && life.shouldRun)
        yield owes(false, `a pod stays ${phaseName(latest)} although ${ending}`, undefined, 2 * life.graceSeconds);
      yield owes(isFinal(latest) || statusesIn(latest ?? {}).length > 0, "a pod gets no status");
    },
  },
  {
    id: "status-tells-the-truth",
    title: "a pod's status comes to show what runs",
    promise: PROMISES.states,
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
          `${kindIn(latest, name)} that ${alive ? "runs" : "has ended"} is shown as ${stateName(status)}${circumstances(life)}`,
          name,
        );
      }
      const alive = life.instances.filter(isAlive);
      const apps = alive.filter(({ kind }) => kind === "an app container");
      const runsAll = apps.length === latest.spec?.containers.length;
      if (alive.some(({ kind }) => kind === "an init container"))
        yield owes(
          latest.status?.phase === "Pending",
          `a pod that initialises is shown as ${phaseName(latest)}${circumstances(life)}`,
        );
      // A new kubelet has no earlier status of a static pod to go by.
      const isRebuilt = life.plan.static && life.hadFault(life.createdAt, Infinity, "kubelet");
      if (runsAll)
        yield owes(
          latest.status?.phase === "Running",
          isRebuilt
            ? `a static pod that runs is shown as ${phaseName(latest)}, after a kubelet restart`
            : `a pod that runs is shown as ${phaseName(latest)}${circumstances(life)}`,
        );
      if (runsAll && due(life).every(({ name }) => life.instancesOf(name).some((it) => isAlive(it) && isReady(it))))
        yield owes(isTrue(latest, "Ready"), `a pod whose containers are ready is not Ready${circumstances(life)}`);
    },
  },
  {
    id: "containers-are-left-alone",
    title: "no container is stopped without a cause, and a restart of the kubelet is none",
    promise: PROMISES.kubeletRestart,
    judge: (life) => survivals(life, { ofRuntime: false }),
  },
  {
    id: "containers-survive-the-runtime",
    title: "a restart of the runtime stops no running container",
    promise: PROMISES.runtimeRestart,
    judge: (life) => survivals(life, { ofRuntime: true }),
  },
];
