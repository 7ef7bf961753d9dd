import { describeTimeline, timelineOf } from "../../invariants/timeline.js";
import { INVARIANTS, keyOf } from "../../invariants/judge.js";
import type { Step } from "../../model/scenario.js";
import { check, checkEach } from "../checks/check.js";
import type { TestNode } from "../handles/test-node.js";
import { Player } from "./player.js";

/**
 * Takes the steps of a scenario, as `nodeproof explore` writes them, and fails if the kubelet breaks an invariant. With
 * `invariant`, only that one counts, and with `observed` the replay ends at the first sight of it. Needs `exclusive`.
 */
export async function replay(
  node: TestNode,
  steps: Step[],
  { invariant, observed }: { invariant?: string; observed?: string } = {},
): Promise<void> {
  if (invariant !== undefined && !INVARIANTS.some(({ id }) => id === invariant))
    throw new Error(`replay() knows no invariant "${invariant}"\nFix: docs/invariants.md lists them.`);
  const goal = invariant && observed && keyOf({ invariant, observed });
  const trial = await Player.play(node, { steps, goal });
  for (const { moment } of trial.aims.filter(({ isReached }) => !isReached))
    node.note(`The moment "${moment}" did not come, so its step was taken when the node was at rest.`);
  const breaches = trial.breaches.filter((breach) => breach.invariant === (invariant ?? breach.invariant));
  if (breaches[0]) node.note(describeTimeline(timelineOf(trial.history, breaches[0])));
  checkEach(breaches, (breach) => check(breach.invariant, breach.observed, (it) => it.to.equal("no breach")));
  if (!trial.judged.some((id) => id === (invariant ?? id)))
    throw new Error(`the scenario gave ${invariant ?? "the invariants"} nothing to judge`);
}
