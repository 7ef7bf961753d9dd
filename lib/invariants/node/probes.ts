// What the kubelet does with probes, from the side of the containers that answer them.
import { must, owes, PROMISES, symptom, type NodeInvariant } from "../invariant.js";
import { FIRST_LINE_SECONDS, isAlive, timeOf, type Instance, type Life } from "../life.js";
import { ROLES, statusesIn, statusIn } from "../../kube/statuses.js";

/** By then the kubelet has taken a probe's result into its own status, also on a busy host. */
const STATUS_SECONDS = 20;

function hasStarted(instance: Instance): boolean {
  return !instance.container.startupProbe || timeOf(instance, "startup probe passes") < Infinity;
}

/** Whether its probes have last said that it is ready. */
export function isReady(instance: Instance): boolean {
  const last = instance.entries.findLast(({ words }) => words.startsWith("readiness "));
  return hasStarted(instance) && (!instance.container.readinessProbe || last?.words === "readiness probe passes");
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
    symptoms: {
      "started-unprobed": ["container", "ranAtKubeletRestart", "pastDeadline"],
      "ready-unprobed": ["container", "ranAtKubeletRestart", "pastDeadline"],
    },
    *judge(life) {
      for (const { state, at } of life.states) {
        for (const { name, ready, started, containerID, state: now } of statusesIn(state)) {
          const all = life.instancesOf(name);
          const known = all.filter(({ sightings }) => containerID?.endsWith(sightings[0]?.containerId ?? "?"));
          const [first] = all;
          if (!first || !now?.running) continue;
          const hasPassed = (probe: string): boolean =>
            (known.length > 0 ? known : all).some((instance) => timeOf(instance, `${probe} probe passes`) <= at);
          const when = circumstance(life, at);
          const { startedAt } = known[0] ?? first;
          const ranAtKubeletRestart = life.hadFault(startedAt - FIRST_LINE_SECONDS, at, "kubelet");
          const facts = { container: ROLES[first.kind], ranAtKubeletRestart, pastDeadline: at > life.deadlineAt };
          if (started && first.container.startupProbe)
            yield must(
              hasPassed("startup"),
              at,
              symptom("started-unprobed", `${first.kind} is shown as started${when}`, facts),
              name,
            );
          if (ready && first.container.readinessProbe)
            yield must(
              hasPassed("readiness"),
              at,
              symptom("ready-unprobed", `${first.kind} is shown as ready${when}`, facts),
              name,
            );
        }
      }
    },
  },
  {
    id: "startup-probe-comes-first",
    title: "the other probes wait for the startup probe, which stops once it has passed",
    promise: PROMISES.probes,
    symptoms: { "other-probe-first": ["ranAtKubeletRestart"], "runs-again": ["goesOn"] },
    *judge(life) {
      for (const instance of life.instances.filter(({ container }) => container.startupProbe)) {
        const { name } = instance.container;
        const passed = timeOf(instance, "startup probe passes");
        // Until the status shows this instance, a probe that was meant for the one before may reach it.
        const own = instance.entries.filter(({ at }) => at > life.shownAt(instance));
        for (const { at, words } of own.filter(({ words }) => /^(liveness|readiness) /.test(words))) {
          const ranAtKubeletRestart = life.hadFault(instance.startedAt, at, "kubelet");
          const when = ranAtKubeletRestart ? " after a kubelet restart" : "";
          yield must(
            at > passed,
            at,
            symptom("other-probe-first", `another probe runs before it has passed${when}`, { ranAtKubeletRestart }),
            `${name}: ${words}`,
          );
        }
        const passes = own.filter(({ words }) => words === "startup probe passes");
        const [first, again] = passes;
        const goesOn = passes.some(({ at }) => at > passed + STATUS_SECONDS && !life.hadFault(passed, at));
        // A new kubelet has forgotten the result.
        if (first && !life.hadFault(instance.startedAt, again?.at ?? first.at))
          yield must(
            !again,
            again?.at ?? first.at,
            symptom("runs-again", "it runs again after it has passed", { goesOn }),
            name,
          );
      }
    },
  },
  {
    id: "probes-take-effect",
    title: "a container is probed, is ready as its probes say, and is stopped when its liveness probe fails",
    promise: PROMISES.probes,
    symptoms: {
      "no-startup-probe": ["container"],
      "no-readiness-probe": ["container"],
      "outlives-liveness": ["container"],
      "wrong-readiness": ["container", "ready"],
    },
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
            symptom("no-startup-probe", `${kind} gets no startup probe`, { container: ROLES[kind] }),
            name,
          );
        if (hasStarted(instance) && readinessProbe)
          yield owes(
            timeOf(instance, isFailed("readiness") ? "readiness probe fails" : "readiness ") < Infinity,
            symptom("no-readiness-probe", `${kind} gets no readiness probe`, { container: ROLES[kind] }),
            name,
          );
        if (hasStarted(instance) && isFailed("liveness"))
          yield owes(
            false,
            symptom("outlives-liveness", `${kind} outlives its failing liveness probe`, { container: ROLES[kind] }),
            name,
            life.graceSeconds,
          );
        const status = statusIn(life.latest, name);
        if (status?.state?.running)
          yield owes(
            status.ready === isReady(instance),
            symptom("wrong-readiness", `${kind} stays ${status.ready ? "ready" : "not ready"} against its probes`, {
              container: ROLES[kind],
              ready: status.ready,
            }),
            name,
          );
      }
    },
  },
];
