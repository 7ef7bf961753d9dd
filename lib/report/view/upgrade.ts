// What a verdict says first of the upgrade itself.
import { groupBy } from "../../base/objects.js";
import { someOf } from "../../base/text.js";
import type { Restart, SideName, Upgrade } from "../../model/sides.js";
import { describeMarkedPods } from "./marked-pods.js";
import { oneLine, plural } from "./text.js";

const STEPS: Record<SideName, string> = { candidate: "upgrade", baseline: "rollback" };
const MOST_NAMES = 4;
const MOST_CAUSES = 2;

export interface RestartGroup {
  step: string;
  /** Each as POD/CONTAINER. */
  containers: string[];
  /** With the kubelet's words about the first of them. */
  cause: string;
}

/** The restarts of one step whose causes differ at most in the container that they name, the largest group first. */
export function restartGroups({ restarts = [] }: Upgrade, to: SideName): RestartGroup[] {
  const likeness = ({ cause = "", container }: Restart): string =>
    cause
      .split(" ")
      .filter((word) => word !== container)
      .join(" ");
  const own = restarts.filter((restart) => restart.to === to);
  return [...groupBy(own, likeness).values()]
    .sort((a, b) => b.length - a.length)
    .map((same) => ({
      step: STEPS[to],
      containers: same.map(({ pod, container }) => `${pod}/${container}`),
      cause: same[0]?.cause ? `the kubelet says "${oneLine(same[0].cause, 120)}"` : "the kubelet gives no cause",
    }));
}

function count(groups: RestartGroup[]): number {
  return groups.reduce((sum, { containers }) => sum + containers.length, 0);
}

function withCauses(groups: RestartGroup[], names: number): string {
  const told = groups.slice(0, MOST_CAUSES).map(({ containers, cause }) => `for ${someOf(containers, names)} ${cause}`);
  return told.join(", and ") + (groups.length > MOST_CAUSES ? ", and the remarks have the others" : "");
}

export function describeUpgrade(upgrade: Upgrade): string {
  const { untested, running = 0, rolledBack = 0, acrossMinors, differIn, marked = [] } = upgrade;
  const ofMarked = describeMarkedPods(marked).slice(0, MOST_CAUSES);
  if (untested) return [`The upgrade was not tested: ${untested}.`, ...ofMarked].join(" ");
  if (marked.length > 0) return ofMarked.join(" ");
  const [up, down] = [restartGroups(upgrade, "candidate"), restartGroups(upgrade, "baseline")];
  const all = plural(running, "running container");
  return [
    differIn?.length === 0 && "The two sides are the same.",
    up.length === 0
      ? `The upgrade in place restarts none of ${all}.`
      : `The upgrade in place restarts ${count(up)} of ${all}: ${withCauses(up, MOST_NAMES)}.`,
    rolledBack === 0
      ? "The rollback was not tested."
      : `The rollback restarts ${down.length === 0 ? `none of ${rolledBack}` : `${count(down)} of ${rolledBack}: ${withCauses(down, 1)}`}.`,
    acrossMinors && up.length + down.length > 0 && "Between minors a node must be drained, so that is no fault.",
  ]
    .filter(Boolean)
    .join(" ");
}
