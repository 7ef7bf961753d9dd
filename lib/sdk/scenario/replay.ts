import { describeTimeline, timelineOf } from "../../invariants/timeline.js";
import { INVARIANTS, type Breach } from "../../invariants/judge.js";
import type { Step } from "../../model/scenario.js";
import type { Facts } from "../../model/symptom.js";
import { check, checkEach } from "../checks/check.js";
import type { TestNode } from "../handles/test-node.js";
import { Player } from "./player.js";

/** The breaches that a replay is about. */
interface Wanted {
  /** Only this invariant counts. */
  invariant?: string;
  /** Only this symptom of it counts, with these facts, and the replay ends at the first sight of it. */
  symptom?: string;
  facts?: Facts;
  /** The replay ends at the first sight of a breach with this description. */
  observed?: string;
}

/** Takes the steps of a scenario, as `nodeproof explore` writes them, and fails if the kubelet breaks an invariant. Needs `exclusive`. */
export async function replay(
  node: TestNode,
  steps: Step[],
  { invariant, symptom, facts = {}, observed }: Wanted = {},
): Promise<void> {
  const { symptoms } = INVARIANTS.find(({ id }) => id === invariant) ?? {};
  const unknown = [
    invariant !== undefined && !symptoms && `invariant "${invariant}"`,
    symptom !== undefined && !symptoms?.[symptom] && `symptom "${symptom}" of that invariant`,
    ...Object.keys(facts).map((name) => !symptoms?.[symptom ?? ""]?.includes(name) && `fact "${name}" of that symptom`),
  ].find(Boolean);
  if (unknown) throw new Error(`replay() knows no ${unknown}\nFix: docs/invariants.md lists them.`);
  const counts = (breach: Breach): boolean =>
    breach.invariant === (invariant ?? breach.invariant) &&
    breach.symptom === (symptom ?? breach.symptom) &&
    Object.entries(facts).every(([name, value]) => breach.facts[name] === value);
  const goal = (breach: Breach): boolean => counts(breach) && (symptom !== undefined || breach.observed === observed);
  const trial = await Player.play(node, { steps, goal });
  for (const { moment } of trial.aims.filter(({ isReached }) => !isReached))
    node.note(`The moment "${moment}" did not come, so its step was taken when the node was at rest.`);
  const breaches = trial.breaches.filter(counts);
  if (breaches[0]) node.note(describeTimeline(timelineOf(trial.history, breaches[0])));
  checkEach(breaches, (breach) => check(breach.invariant, breach.observed, (it) => it.to.equal("no breach")));
  if (!trial.judged.some((id) => id === (invariant ?? id)))
    throw new Error(`the scenario gave ${invariant ?? "the invariants"} nothing to judge`);
}
