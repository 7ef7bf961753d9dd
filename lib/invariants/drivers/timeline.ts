import type { TimelineEvent } from "../../model/results.js";
import type { WatchedPod } from "../history.js";
import { judgeDriver } from "../judge.js";
import { ordered, watchEvents, type SeenBreach } from "../timeline.js";
import { usersOf, type DriverHistory } from "./history.js";

function callEvents({ calls, registeredAt }: DriverHistory): TimelineEvent[] {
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

/** Judges the calls of a spec's drivers, and gives each breach those calls and the states of the driver's pods. */
export function driverBreachesIn(drivers: DriverHistory[], pods: WatchedPod[]): SeenBreach[] {
  return drivers.flatMap((driver) =>
    judgeDriver(driver, pods).breaches.map((breach) => {
      const states = usersOf(driver, pods).flatMap((pod) =>
        watchEvents(pod).map((event) => ({ ...event, text: `${pod.last.metadata?.name}: ${event.text}` })),
      );
      return { ...breach, timeline: ordered([...callEvents(driver), ...states], breach) };
    }),
  );
}
