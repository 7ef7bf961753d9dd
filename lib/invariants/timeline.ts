import { groupBy } from "../base/objects.js";
import type { Pod } from "../kube/objects.js";
import type { TimelineEvent } from "../model/results.js";
import { describeStep } from "../model/scenario.js";
import { usesOf, type DriverHistory } from "./drivers/history.js";
import type { History, Seen, WatchedPod } from "./history.js";
import { judgeWatch, type Breach } from "./judge.js";
import { livesIn, type Life } from "./life.js";
import { isTrue, phaseName, stateName, statusesIn } from "../kube/statuses.js";

const MOST_EVENTS = 150;

function describePod(pod: Pod): string {
  const containers = statusesIn(pod).map((status) => {
    const { name, ready, started, restartCount, state } = status;
    const exit = state?.terminated && `exit ${state.terminated.exitCode}`;
    const facts = [
      stateName(status),
      exit,
      started && "started",
      ready && "ready",
      restartCount > 0 && `restart ${restartCount}`,
    ];
    return `${name}: ${facts.filter(Boolean).join(", ")}`;
  });
  const { podIP, qosClass } = pod.status ?? {};
  const facts = [
    phaseName(pod),
    isTrue(pod, "Ready") && "Ready",
    pod.metadata?.deletionTimestamp && "being deleted",
    qosClass,
    podIP,
  ];
  return [facts.filter(Boolean).join(", "), ...containers].join("; ");
}

/** The texts that differ from the one before, and one whose repeat is the breach. */
function changed(witness: TimelineEvent["witness"], texts: Seen<string>[], breach?: Breach): TimelineEvent[] {
  return texts
    .filter(({ at, state }, index) => state !== texts[index - 1]?.state || at === breach?.at)
    .map(({ at, state }) => ({ at, witness, text: state }));
}

export function watchEvents({ states, goneAt }: WatchedPod): TimelineEvent[] {
  const texts = states.map(({ at, state }) => ({ at, state: describePod(state) }));
  return changed("watch", goneAt === undefined ? texts : [...texts, { at: goneAt, state: "it is gone" }]);
}

function nodeEvents(life: Life, { looks }: History): TimelineEvent[] {
  const uid = life.instances[0]?.podUid ?? life.states[0]?.state.metadata?.uid ?? "?";
  const texts = looks.map((look) => {
    const processes = life.instances.flatMap(({ container, sightings }) =>
      sightings
        .filter((sighting) => sighting.look === look)
        .map(
          ({ hasData, cpuLimit }) =>
            `${container.name} runs${cpuLimit ? ` with ${cpuLimit}m` : ""}${hasData ? "" : " without its file"}`,
        ),
    );
    const traces = look.traces.filter(({ path }) => path.replaceAll("_", "-").includes(uid)).map(({ kind }) => kind);
    return { at: look.at, state: [...processes, ...new Set(traces)].join(", ") || "nothing of the pod" };
  });
  return changed(
    "node",
    texts.filter(({ at }) => at > life.createdAt),
  );
}

export function callEvents({ calls, registeredAt }: DriverHistory): TimelineEvent[] {
  const texts = calls.flatMap(({ method, resource, target, arrivedAt, doneAt, endedAt, outcome }) => {
    const ending = `${method} ends with ${outcome}${doneAt && outcome !== "OK" ? ", although it was carried out" : ""}`;
    return [
      { at: arrivedAt, text: `${method} arrives for ${resource}${target ? ` at ${target}` : ""}` },
      ...(endedAt ? [{ at: endedAt, text: ending }] : []),
    ];
  });
  return [...texts, ...registeredAt.map((at) => ({ at, text: "the kubelet finds the driver" }))].map((event) => ({
    ...event,
    witness: "driver",
  }));
}

/** The calls that are about a breach's pod, or about its volume or claim. */
function driverEvents({ drivers = [] }: History, { pod: subject }: Breach, pod: Pod = {}): TimelineEvent[] {
  return drivers.flatMap((driver) => {
    const uses = usesOf(driver, pod);
    const calls = driver.calls.filter((call) => call.resource === subject || uses.some(({ isOf }) => isOf(call)));
    return calls.length > 0 ? callEvents({ ...driver, calls }) : [];
  });
}

/** The first of each error, which the kubelet repeats with other figures for as long as it retries. */
function logEvents({ kubeletLog }: History, pod: string): TimelineEvent[] {
  const events = kubeletLog
    .filter(({ state }) => state.includes(pod))
    .map(({ at, state }): TimelineEvent => ({ at, witness: "log", text: state.replace(/^.*?\] /, "").slice(0, 400) }));
  return [...groupBy(events, ({ text }) => text.replace(/[\d.]+/g, "").slice(0, 120)).values()].map(
    ([first]) => first!,
  );
}

export function ordered(events: TimelineEvent[], { at, observed, detail }: Breach): TimelineEvent[] {
  const all = [...events, { at, witness: "breach" as const, text: detail ? `${observed} (${detail})` : observed }].sort(
    (a, b) => a.at - b.at,
  );
  const end = all.findIndex(({ witness }) => witness === "breach") + 20;
  const began = all[0]?.at ?? 0;
  return all
    .slice(Math.max(0, end - MOST_EVENTS), end)
    .map((event) => ({ ...event, at: Number((event.at - began).toFixed(2)) }));
}

export function describeTimeline(events: TimelineEvent[]): string {
  return events.map(({ at, witness, text }) => `${at.toFixed(2).padStart(7)} ${witness.padEnd(7)} ${text}`).join("\n");
}

export type SeenBreach = Breach & { timeline: TimelineEvent[] };

/** Judges any pods by the invariants that need only the watch, and gives each breach what the watch showed around it. */
export function breachesIn(pods: WatchedPod[]): SeenBreach[] {
  return pods.flatMap((pod) =>
    judgeWatch([pod]).breaches.map((breach) => ({ ...breach, timeline: ordered(watchEvents(pod), breach) })),
  );
}

/** Every action, and what each witness saw of the pod that a breach is about. */
export function timelineOf(history: History, breach: Breach): TimelineEvent[] {
  const life = livesIn(history).find(({ key }) => key === breach.pod);
  const name = life?.states[0]?.state.metadata?.name ?? "?";
  const entries = history.journal.filter(({ pod, words }) => pod === breach.pod && words !== "beats");
  const lastBeats = (life?.instances ?? [])
    .flatMap(({ entries }) => entries.slice(-1))
    .filter(({ words }) => words === "beats");
  return ordered(
    [
      ...history.acts.map(({ at, step }) => ({ at, witness: "action" as const, text: describeStep(step) })),
      ...changed(
        "watch",
        history.nodeReady.map(({ at, state }) => ({ at, state: `the node's Ready is ${state}` })),
      ).slice(1),
      ...(life ? [...watchEvents(life), ...nodeEvents(life, history)] : []),
      ...changed(
        "journal",
        entries.map(({ at, container, words }) => ({
          at,
          state: `${container} ${words.replace(/^starts .*/, "starts")}`,
        })),
        breach,
      ),
      ...lastBeats.map(({ at, container }) => ({
        at,
        witness: "journal" as const,
        text: `${container} gives its last sign of life`,
      })),
      ...driverEvents(history, breach, life?.states.at(-1)?.state),
      ...logEvents(history, name),
    ],
    breach,
  );
}
