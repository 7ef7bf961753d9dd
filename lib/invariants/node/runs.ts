// What really ran, from the containers' own journal.
import { must, PROMISES, type NodeInvariant } from "../invariant.js";
import { FIRST_LINE_SECONDS, stoppedAt, timeOf, type Instance, type Life } from "../life.js";
import { changesIn, containersIn, isFinal, phaseName, statusesIn } from "../statuses.js";

/** When it let the pod's initialisation go on, or Infinity. */
export function passedAt(instance: Instance): number {
  const { kind, container, exitCode, aliveUntil, startedAt } = instance;
  if (kind === "an init container") return exitCode === 0 ? aliveUntil : Infinity;
  if (container.startupProbe) return timeOf(instance, "startup passes");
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

function after(life: Life, [earlier, later]: [Instance, Instance]): string {
  if (earlier.sandbox !== later.sandbox) return " in a new sandbox";
  return life.hadFault(earlier.startedAt - FIRST_LINE_SECONDS, later.startedAt) ? " after a restart" : "";
}

function disruptionBefore(life: Life, at: number): string | undefined {
  if (life.acts("lose the sandbox").some((act) => act.at < at)) return "a lost sandbox";
  return at > life.deletedAt ? "its deletion" : undefined;
}

export const RUN_INVARIANTS: NodeInvariant[] = [
  {
    id: "init-order",
    title: "no container starts before each init container ahead of it has succeeded, or as a sidecar has started",
    promise: PROMISES.init,
    *judge(life) {
      const inits = life.manifest.spec?.initContainers ?? [];
      for (const { container, kind, sandbox, startedAt } of life.instances) {
        const ahead = inits.includes(container) ? inits.slice(0, inits.indexOf(container)) : inits;
        const where = sandbox === life.instances[0]?.sandbox ? "" : " in a new sandbox";
        for (const { name, restartPolicy } of ahead) {
          const hasPassed = life.instancesOf(name).some((it) => it.sandbox === sandbox && passedAt(it) <= startedAt);
          const awaited = restartPolicy ? "a sidecar has started" : "an init container has succeeded";
          yield must(
            hasPassed,
            startedAt,
            `${kind} starts before ${awaited}${where}`,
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
    *judge(life) {
      for (const earlier of life.instances.filter((it) => it.kind === "an init container" && it.exitCode === 0)) {
        const { name } = earlier.container;
        const again = life
          .instancesOf(name)
          .find((it) => it.startedAt > earlier.startedAt && it.sandbox === earlier.sandbox);
        if (again && mayBeForgotten(life, [earlier, again])) continue;
        yield must(!again, again?.startedAt ?? 0, `it runs again${again ? after(life, [earlier, again]) : ""}`, name);
      }
    },
  },
  {
    id: "no-restart-against-policy",
    title: "a container runs once under Never, and not again after it has succeeded under OnFailure",
    promise: PROMISES.restartPolicy,
    *judge(life) {
      for (const earlier of life.instances) {
        const { kind, container, exitCode } = earlier;
        // One that the kubelet stopped for its probe has failed, whatever it exits with.
        const isDone = kind === "an app container" && exitCode === 0 && stoppedAt(earlier) === Infinity;
        if (life.policy === "Never" ? kind === "a sidecar" : life.policy === "Always" || !isDone) continue;
        const again = life.instancesOf(container.name).find(({ startedAt }) => startedAt > earlier.startedAt);
        if (again && mayBeForgotten(life, [earlier, again])) continue;
        const observed = `${kind} runs again under ${life.policy}${again ? after(life, [earlier, again]) : ""}`;
        yield must(!again, again?.startedAt ?? 0, observed, container.name);
      }
    },
  },
  {
    id: "one-instance-at-a-time",
    title: "two instances of one container never run at once",
    promise: PROMISES.states,
    *judge(life) {
      for (const pair of successions(life)) {
        const [{ aliveUntil }, { startedAt, kind, container }] = pair;
        yield must(
          aliveUntil <= startedAt,
          startedAt,
          `${kind} starts beside itself${after(life, pair)}`,
          container.name,
        );
      }
    },
  },
  {
    id: "exit-code-is-real",
    title: "the exit code in a status is the one that the container gave",
    promise: PROMISES.states,
    *judge(life) {
      for (const { state, at } of life.states) {
        for (const status of statusesIn(state)) {
          for (const exit of [status.state?.terminated, status.lastState?.terminated]) {
            // An instance's termination message is its id. A kill may overtake its last line.
            const real = life.instances.find(({ id }) => exit?.message?.trim().endsWith(id));
            if (real?.exitCode === undefined || exit?.exitCode === 137 || life.wasStartCancelled(real)) continue;
            const detail = `${status.name}: ${exit?.exitCode} for ${real.exitCode}`;
            yield must(exit?.exitCode === real.exitCode, at, `${real.kind} has another, as ${exit?.reason}`, detail);
          }
        }
      }
    },
  },
  {
    id: "final-phase-runs-nothing",
    title: "no process of a pod lives once the pod is in a final phase",
    promise: PROMISES.phase,
    *judge(life) {
      const final = life.states.find(({ state }) => isFinal(state));
      if (!final || life.plan.static) return;
      for (const { aliveUntil, startedAt, container } of life.instances) {
        const what = startedAt > final.at ? "a container starts" : "a process lives on";
        yield must(
          aliveUntil <= final.at,
          Math.max(final.at, startedAt),
          `${what} in ${phaseName(final.state)}`,
          container.name,
        );
      }
    },
  },
  {
    id: "no-illegal-transition",
    title: "the kubelet attempts no transition that it must hide from the API",
    promise: PROMISES.statusManager,
    *judge(life, { kubeletLog }) {
      const { name = "", namespace = "" } = life.states[0]?.state.metadata ?? {};
      // Once a deleted pod has finished, the kubelet removes the containers from which it derives the status.
      const end = life.states.find(({ state }) => isFinal(state) && state.metadata?.deletionTimestamp)?.at;
      const until = Math.min(end ?? Infinity, life.goneAt ?? Infinity);
      const lines = kubeletLog.filter(
        ({ at, state }) => at >= life.createdAt && at <= until && state.includes(`${namespace}/${name}`),
      );
      for (const { at, state: line } of lines) {
        const container = /container (\S+) attempted illegal transition/.exec(line)?.[1];
        const phases =
          /illegal phase transition.*?(Succeeded|Failed).*?(Pending|Running|Succeeded|Failed|Unknown)/.exec(line);
        const kind = life.instancesOf(container ?? "")[0]?.kind ?? "a container";
        const cause = phases?.[2] === "Failed" && at > life.deadlineAt ? "its deadline" : disruptionBefore(life, at);
        const what = phases
          ? `${phases[1]} would turn into ${phases[2]}`
          : `${kind} would leave its terminated state under ${life.policy}`;
        yield must(!container && !phases, at, cause ? `${what}, after ${cause}` : what, line);
      }
      if (lines.length === 0 && life.states.length > 0) yield must(true, life.createdAt, "");
    },
  },
];
