// What the kubelet does with probes, from the side of the containers that answer them.
import { must, owes, PROMISES, type NodeInvariant } from "../invariant.js";
import { isAlive, timeOf, type Instance, type Life } from "../life.js";
import { statusesIn, statusIn } from "../statuses.js";

function hasStarted(instance: Instance): boolean {
  return !instance.container.startupProbe || timeOf(instance, "startup passes") < Infinity;
}

/** Whether its probes have last said that it is ready. */
export function isReady(instance: Instance): boolean {
  const last = instance.entries.findLast(({ words }) => words.startsWith("readiness "));
  return hasStarted(instance) && (!instance.container.readinessProbe || last?.words === "readiness passes");
}

function circumstance(life: Life, at: number): string {
  if (life.hadFault(life.createdAt, at, "kubelet")) return " after a kubelet restart";
  return at > life.deadlineAt ? " in a pod that is past its deadline" : "";
}

export const PROBE_INVARIANTS: NodeInvariant[] = [
  {
    id: "ready-needs-a-passed-probe",
    title: "a container is not ready or started before the probe for that has passed",
    promise: PROMISES.probes,
    *judge(life) {
      for (const { state, at } of life.states) {
        for (const { name, ready, started, containerID, state: now } of statusesIn(state)) {
          const all = life.instancesOf(name);
          const known = all.filter(({ sightings }) => containerID?.endsWith(sightings[0]?.containerId ?? "?"));
          const [first] = all;
          if (!first || !now?.running) continue;
          const hasPassed = (probe: string): boolean =>
            (known.length > 0 ? known : all).some((instance) => timeOf(instance, `${probe} passes`) <= at);
          const when = circumstance(life, at);
          if (started && first.container.startupProbe)
            yield must(hasPassed("startup"), at, `${first.kind} is shown as started${when}`, name);
          if (ready && first.container.readinessProbe)
            yield must(hasPassed("readiness"), at, `${first.kind} is shown as ready${when}`, name);
        }
      }
    },
  },
  {
    id: "startup-probe-comes-first",
    title: "the other probes wait for the startup probe, which stops once it has passed",
    promise: PROMISES.probes,
    *judge(life) {
      for (const instance of life.instances.filter(({ container }) => container.startupProbe)) {
        const { name } = instance.container;
        const passed = timeOf(instance, "startup passes");
        // Until the status shows this instance, a probe that was meant for the one before may reach it.
        const own = instance.entries.filter(({ at }) => at > life.shownAt(instance));
        for (const { at, words } of own.filter(({ words }) => /^(liveness|readiness) /.test(words))) {
          const when = life.hadFault(instance.startedAt, at, "kubelet") ? " after a kubelet restart" : "";
          yield must(at > passed, at, `another probe runs before it has passed${when}`, `${name}: ${words}`);
        }
        const [first, again] = own.filter(({ words }) => words === "startup passes");
        // A new kubelet has forgotten the result.
        if (first && !life.hadFault(instance.startedAt, again?.at ?? first.at))
          yield must(!again, again?.at ?? first.at, "it runs again after it has passed", name);
      }
    },
  },
  {
    id: "probes-take-effect",
    title: "a container is probed, is ready as its probes say, and is stopped when its liveness probe fails",
    promise: PROMISES.probes,
    *judge(life) {
      for (const instance of life.shouldRun ? life.instances.filter(isAlive) : []) {
        const { id, kind, container, entries } = instance;
        if (kind === "an init container") continue;
        const { name, startupProbe, readinessProbe } = container;
        const isFailed = (probe: "liveness" | "readiness"): boolean =>
          life.acts(`fail the ${probe} probe`).some((act) => act.instance === id);
        if (startupProbe)
          yield owes(
            entries.some(({ words }) => words.startsWith("startup ")),
            `${kind} gets no startup probe`,
            name,
          );
        if (hasStarted(instance) && readinessProbe)
          yield owes(
            timeOf(instance, isFailed("readiness") ? "readiness fails" : "readiness ") < Infinity,
            `${kind} gets no readiness probe`,
            name,
          );
        if (hasStarted(instance) && isFailed("liveness"))
          yield owes(false, `${kind} outlives its failing liveness probe`, name, life.graceSeconds);
        const status = statusIn(life.latest, name);
        if (status?.state?.running)
          yield owes(
            status.ready === isReady(instance),
            `${kind} stays ${status.ready ? "ready" : "not ready"} against its probes`,
            name,
          );
      }
    },
  },
];
