// What really ran, from the containers' own journal.
import type { Pod } from "../../kube/objects.js";
import type { Seen } from "../history.js";
import { must, PROMISES, symptom, type NodeInvariant, type Symptom } from "../invariant.js";
import { FIRST_LINE_SECONDS, stoppedAt, timeOf, type Instance, type Life } from "../life.js";
import {
  changesIn,
  containersIn,
  isFinal,
  phaseName,
  phaseOf,
  reasonOf,
  ROLES,
  statusesIn,
  statusIn,
} from "../../kube/statuses.js";

/** When it let the pod's initialisation go on, or Infinity. */
export function passedAt(instance: Instance): number {
  const { kind, container, exitCode, aliveUntil, startedAt } = instance;
  if (kind === "an init container") return exitCode === 0 ? aliveUntil : Infinity;
  if (container.startupProbe) return timeOf(instance, "startup probe passes");
  return startedAt - FIRST_LINE_SECONDS;
}

function successions(life: Life): [Instance, Instance][] {
  return containersIn(life.manifest).flatMap(({ name }) => changesIn(life.instancesOf(name)));
}

/** A runtime that restarts may lose the state of a container, which then runs again. */
function mayBeForgotten(life: Life, [earlier, later]: [Instance, Instance]): boolean {
  return (
    life.wasRestored ||
    life.wasStartCancelled(earlier) ||
    life.hadFault(
      earlier.startedAt - FIRST_LINE_SECONDS,
      Math.min(later.startedAt, (earlier.deadBy ?? Infinity) + FIRST_LINE_SECONDS),
      "runtime",
    )
  );
}

const BETWEEN = { "lost-sandbox": " in a new sandbox", restart: " after a restart", nothing: "" };

/** What happened between two instances of a container. */
function between(life: Life, earlier: Instance, later: Instance = earlier): keyof typeof BETWEEN {
  if (earlier.sandbox !== later.sandbox) return "lost-sandbox";
  return life.hadFault(earlier.startedAt - FIRST_LINE_SECONDS, later.startedAt) ? "restart" : "nothing";
}

const DISRUPTIONS = {
  deadline: ", after its deadline",
  "lost-sandbox": ", after a lost sandbox",
  deletion: ", after its deletion",
  nothing: "",
};

function disruptionBefore(life: Life, at: number): keyof typeof DISRUPTIONS {
  if (life.acts("lose the sandbox").some((act) => act.at < at)) return "lost-sandbox";
  return at > life.deletedAt ? "deletion" : "nothing";
}

/**
 * Whether an earlier sandbox may hold an app container that was created and not started: it had no process when that
 * sandbox was lost, or it has been shown with more attempts than it has had processes.
 */
function mayHaveUnstartedApp(life: Life, before: number): boolean {
  const hasSkippedARun = (name: string, { at, state }: Seen<Pod>): boolean => {
    const { restartCount = 0, state: now } = statusIn(state, name) ?? {};
    return (
      Boolean(now?.running) &&
      restartCount > 0 &&
      restartCount >= life.instancesOf(name).filter((it) => it.startedAt < at).length
    );
  };
  return (life.manifest.spec?.containers ?? []).some(
    ({ name }) =>
      life.acts("lose the sandbox").some(({ at }) => at < before && !life.ranAt(name, at)) ||
      life.states.some((seen) => seen.at < before && hasSkippedARun(name, seen)),
  );
}

/** The breach that a line of the kubelet's log tells of, if it does. */
function transitionIn(life: Life, { at, state: line }: Seen<string>): Symptom | undefined {
  const [, formerPhase, phase] =
    /illegal phase transition.*?(Succeeded|Failed).*?(Pending|Running|Succeeded|Failed|Unknown)/.exec(line) ?? [];
  const after = phase === "Failed" && at > life.deadlineAt ? "deadline" : disruptionBefore(life, at);
  if (formerPhase && phase)
    return symptom("phase-changes", `${formerPhase} would turn into ${phase}${DISRUPTIONS[after]}`, {
      formerPhase,
      phase,
      after,
    });
  const name = /container (\S+) attempted illegal transition/.exec(line)?.[1];
  if (!name) return undefined;
  const kind = life.instancesOf(name)[0]?.kind;
  const observed = `${kind ?? "a container"} would leave its terminated state under ${life.policy}${DISRUPTIONS[after]}`;
  return symptom("leaves-terminated", observed, {
    container: kind ? ROLES[kind] : "unknown",
    restartPolicy: life.policy,
    after,
  });
}

export const RUN_INVARIANTS: NodeInvariant[] = [
  {
    id: "init-order",
    title: "no container starts before each init container ahead of it has succeeded, or as a sidecar has started",
    promise: PROMISES.init,
    symptoms: { "starts-early": ["container", "awaited", "newSandbox", "appWasDown"] },
    *judge(life) {
      const inits = life.manifest.spec?.initContainers ?? [];
      for (const { container, kind, sandbox, startedAt } of life.instances) {
        const ahead = inits.includes(container) ? inits.slice(0, inits.indexOf(container)) : inits;
        const where = sandbox === life.instances[0]?.sandbox ? "" : " in a new sandbox";
        const appWasDown = ahead.length > 0 && mayHaveUnstartedApp(life, startedAt);
        for (const { name, restartPolicy } of ahead) {
          const hasPassed = life.instancesOf(name).some((it) => it.sandbox === sandbox && passedAt(it) <= startedAt);
          const awaited = restartPolicy ? "a sidecar has started" : "an init container has succeeded";
          yield must(
            hasPassed,
            startedAt,
            symptom("starts-early", `${kind} starts before ${awaited}${where}`, {
              container: ROLES[kind],
              awaited: restartPolicy ? "sidecar" : "init",
              newSandbox: where !== "",
              appWasDown,
            }),
            `${container.name} before ${name}`,
          );
        }
      }
    },
  },
  {
    id: "init-runs-once",
    title: "an init container that has succeeded does not run again in its sandbox",
    promise: PROMISES.init,
    symptoms: { "runs-again": ["after"] },
    *judge(life) {
      for (const earlier of life.instances.filter((it) => it.kind === "an init container" && it.exitCode === 0)) {
        const { name } = earlier.container;
        const again = life
          .instancesOf(name)
          .find((it) => it.startedAt > earlier.startedAt && it.sandbox === earlier.sandbox);
        if (again && mayBeForgotten(life, [earlier, again])) continue;
        const after = between(life, earlier, again);
        yield must(
          !again,
          again?.startedAt ?? 0,
          symptom("runs-again", `it runs again${BETWEEN[after]}`, { after }),
          name,
        );
      }
    },
  },
  {
    id: "no-restart-against-policy",
    title: "a container runs once under Never, and not again after it has succeeded under OnFailure",
    promise: PROMISES.restartPolicy,
    symptoms: { "runs-again": ["container", "restartPolicy", "after"] },
    *judge(life) {
      for (const earlier of life.instances) {
        const { kind, container, exitCode } = earlier;
        // One that the kubelet stopped for its probe has failed, whatever it exits with.
        const isDone = kind === "an app container" && exitCode === 0 && stoppedAt(earlier) === Infinity;
        if (life.policy === "Never" ? kind === "a sidecar" : life.policy === "Always" || !isDone) continue;
        const again = life.instancesOf(container.name).find(({ startedAt }) => startedAt > earlier.startedAt);
        if (again && mayBeForgotten(life, [earlier, again])) continue;
        const after = between(life, earlier, again);
        const observed = `${kind} runs again under ${life.policy}${BETWEEN[after]}`;
        yield must(
          !again,
          again?.startedAt ?? 0,
          symptom("runs-again", observed, { container: ROLES[kind], restartPolicy: life.policy, after }),
          container.name,
        );
      }
    },
  },
  {
    id: "one-instance-at-a-time",
    title: "two instances of one container never run at once",
    promise: PROMISES.states,
    symptoms: { overlap: ["container", "after"] },
    *judge(life) {
      for (const pair of successions(life)) {
        const [{ aliveUntil }, { startedAt, kind, container }] = pair;
        const after = between(life, ...pair);
        yield must(
          aliveUntil <= startedAt,
          startedAt,
          symptom("overlap", `${kind} starts beside itself${BETWEEN[after]}`, { container: ROLES[kind], after }),
          container.name,
        );
      }
    },
  },
  {
    id: "exit-code-is-real",
    title: "the exit code in a status is the one that the container gave",
    promise: PROMISES.states,
    symptoms: { "other-code": ["container", "reason"] },
    *judge(life) {
      for (const { state, at } of life.states) {
        for (const status of statusesIn(state)) {
          for (const exit of [status.state?.terminated, status.lastState?.terminated]) {
            // An instance's termination message is its id. A kill may overtake its last line.
            const real = life.instances.find(({ id }) => exit?.message?.trim().endsWith(id));
            if (real?.exitCode === undefined || exit?.exitCode === 137 || life.wasStartCancelled(real)) continue;
            // The runtime may go down with the node before it has stored the code.
            if (life.wasRebooting(real.aliveUntil)) continue;
            const detail = `${status.name}: ${exit?.exitCode} for ${real.exitCode}`;
            yield must(
              exit?.exitCode === real.exitCode,
              at,
              symptom("other-code", `${real.kind} has another, as ${exit?.reason}`, {
                container: ROLES[real.kind],
                reason: exit?.reason ?? "none",
              }),
              detail,
            );
          }
        }
      }
    },
  },
  {
    id: "final-phase-runs-nothing",
    title: "no process of a pod lives once the pod is in a final phase",
    promise: PROMISES.phase,
    symptoms: { "process-lives": ["startsAfterwards", "phase", "reason"] },
    *judge(life) {
      const final = life.states.find(({ state }) => isFinal(state));
      if (!final || life.plan.static) return;
      for (const { aliveUntil, startedAt, container } of life.instances) {
        const what = startedAt > final.at ? "a container starts" : "a process lives on";
        yield must(
          aliveUntil <= final.at,
          Math.max(final.at, startedAt),
          symptom("process-lives", `${what} in ${phaseName(final.state)}`, {
            startsAfterwards: startedAt > final.at,
            phase: phaseOf(final.state),
            reason: reasonOf(final.state),
          }),
          container.name,
        );
      }
    },
  },
  {
    id: "no-illegal-transition",
    title: "the kubelet attempts no transition that it must hide from the API",
    promise: PROMISES.statusManager,
    symptoms: {
      "phase-changes": ["formerPhase", "phase", "after"],
      "leaves-terminated": ["container", "restartPolicy", "after"],
    },
    *judge(life, { kubeletLog }) {
      const { name = "", namespace = "" } = life.states[0]?.state.metadata ?? {};
      // Once a deleted pod has finished, the kubelet removes the containers from which it derives the status.
      const end = life.states.find(({ state }) => isFinal(state) && state.metadata?.deletionTimestamp)?.at;
      const until = Math.min(end ?? Infinity, life.goneAt ?? Infinity);
      const lines = kubeletLog.filter(
        ({ at, state }) => at >= life.createdAt && at <= until && state.includes(`${namespace}/${name}`),
      );
      for (const line of lines) {
        const wrong = transitionIn(life, line);
        if (wrong) yield must(false, line.at, wrong, line.state);
      }
      if (life.states.length > 0) yield must(true, life.createdAt, symptom("phase-changes", ""));
    },
  },
];
