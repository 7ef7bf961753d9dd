import type { WatchedPod } from "../history.js";
import { judgeDriver } from "../judge.js";
import { callEvents, ordered, watchEvents, type SeenBreach } from "../timeline.js";
import { usersOf, type DriverHistory } from "./history.js";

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
