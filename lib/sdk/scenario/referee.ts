import { KEY_LABEL, type History } from "../../invariants/history.js";
import { judgeHistory, keyOf, type Breach } from "../../invariants/judge.js";

/** Pods are at rest when the kubelet owes them nothing, and no witness has seen them change for this long. */
export const QUIET_SECONDS = 5;
/** As many times the patience. A container that keeps exiting never comes to rest. */
const LONGEST_WAIT = 4;
/** Judging a long history takes more of the processor than a look at the node does. */
const SECONDS_BETWEEN_JUDGEMENTS = 2;

export interface Goals {
  /** The key of a breach at whose sight the scenario ends, or a test for one. */
  goal?: string | ((breach: Breach) => boolean);
  /** The keys of debts that are not worth waiting for, because they have been found already. */
  ignored?: string[];
}

const idOf = (breach: Breach): string => `${breach.pod} ${keyOf(breach)}`;

/** Changes with whatever a witness sees of some pods, but for a container's beats. */
function signsOf({ pods, journal, looks }: History, isOwn: (key: string) => boolean): string {
  const states = pods.flatMap(({ states }) =>
    isOwn(states[0]?.state.metadata?.labels?.[KEY_LABEL] ?? "") ? states : [],
  );
  const entries = journal.filter(({ pod, words }) => isOwn(pod) && words !== "beats");
  const alive = looks.at(-1)?.instances.filter(({ instance }) => entries.some((it) => it.instance === instance));
  return [states.length, entries.length, alive?.length].join();
}

/** Judges a history while it grows. */
export class Referee {
  hasMetGoal = false;
  private readonly history: History;
  private readonly goals: Goals;
  /** The kubelet may yet pay these, but too late. */
  private readonly overdue: Map<string, Breach> = new Map();
  private readonly judged: Set<string> = new Set();
  private owed: Breach[] = [];
  private last = { at: -Infinity, acts: 0 };

  constructor(history: History, goals: Goals) {
    this.history = history;
    this.goals = goals;
  }

  judge(now: number): void {
    const { history, overdue, last } = this;
    if (now - last.at < SECONDS_BETWEEN_JUDGEMENTS && history.acts.length === last.acts) return;
    this.last = { at: now, acts: history.acts.length };
    const { goal } = this.goals;
    const { breaches, debts, judged } = judgeHistory({ ...history, endsAtRest: true });
    for (const id of judged) this.judged.add(id);
    for (const breach of breaches)
      if (breach.isOverdue && !overdue.has(idOf(breach))) overdue.set(idOf(breach), breach);
    this.hasMetGoal = breaches.some(typeof goal === "function" ? goal : (breach) => keyOf(breach) === goal);
    this.owed = debts.filter((debt) => !overdue.has(idOf(debt)));
  }

  /** Begins a wait for some pods, by their keys. It gives a test of whether they have come to rest by a time. */
  awaitRest(
    began: number,
    quietSeconds: number,
    isOwn: (key: string) => boolean = () => true,
  ): (now: number) => boolean {
    const { history } = this;
    const { ignored = [] } = this.goals;
    let change = { at: began, signs: "" };
    return (now) => {
      const signs = signsOf(history, isOwn);
      if (signs !== change.signs) change = { at: now, signs };
      const owed = this.owed.filter(({ pod }) => isOwn(pod));
      // What is ignored may be an ordinary debt that is about to be paid.
      const needed = owed.length > 0 ? 3 * QUIET_SECONDS : quietSeconds;
      const isAtRest = owed.every((debt) => ignored.includes(keyOf(debt))) && now - change.at >= needed;
      return isAtRest || now - began > LONGEST_WAIT * history.patience;
    };
  }

  verdict(): { breaches: Breach[]; judged: string[] } {
    const { breaches, judged } = judgeHistory({ ...this.history, endsAtRest: false });
    return {
      breaches: [...breaches, ...this.overdue.values()].sort((a, b) => a.at - b.at),
      judged: [...new Set([...this.judged, ...judged])],
    };
  }
}
