import type { History } from "../../invariants/history.js";
import { isAlive, timeOf, type Instance, type Life } from "../../invariants/life.js";
import { isFinal, statusesIn, statusIn } from "../../kube/statuses.js";
import type { Aim } from "../../model/scenario.js";

/** Whether the witnesses show a pod at the moment that a step is aimed at. Its hold was armed at `since`. */
export function isAt({ moment, container = "" }: Aim, life: Life, { journal }: History, since: number): boolean {
  const { latest, plan } = life;
  const instance = life.instancesOf(container).findLast(isAlive);
  const hasSaid = (words: string): boolean => instance !== undefined && timeOf(instance, words) < Infinity;
  const isShown = (it: Instance | undefined): boolean => it !== undefined && life.shownAt(it) < Infinity;
  switch (moment) {
    case "volume":
      return life.instances.length === 0 && !life.shouldRun && life.isWanted && statusesIn(latest ?? {}).length > 0;
    case "creation":
      return journal.some(
        (it) => it.pod === life.key && it.container === container && it.instance === "none" && it.at > since,
      );
    case "startup":
      return hasSaid("startup probe fails") && !hasSaid("startup probe passes");
    case "running":
      return (
        life.instances.some((it) => it.kind === "an app container" && isAlive(it)) &&
        plan.apps.every(({ name, finishes }) => {
          const own = life.instancesOf(name);
          return isShown(own.findLast(isAlive)) || (own.length > 0 && (finishes ?? plan.restartPolicy === "Never"));
        })
      );
    case "back-off":
      return statusIn(latest, container)?.state?.waiting?.reason === "CrashLoopBackOff";
    case "finished":
      return isFinal(latest);
    case "gone":
      return !life.isWanted && !latest && !life.instances.some(isAlive);
    default:
      return hasSaid(`is held at ${moment}`);
  }
}
