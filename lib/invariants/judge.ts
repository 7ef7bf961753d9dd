import { canonicalJson } from "../base/text.js";
import { KubernetesVersion } from "../model/version.js";
import type { DriverHistory } from "./drivers/history.js";
import { DRIVER_INVARIANTS } from "./drivers/rules.js";
import { KEY_LABEL, type Block, type History, type WatchedPod } from "./history.js";
import type { Invariant, Judgement, NodeInvariant, Symptom, WatchInvariant } from "./invariant.js";
import { livesIn, type Life } from "./life.js";
import { DELETION_INVARIANTS } from "./node/deletion.js";
import { PROBE_INVARIANTS } from "./node/probes.js";
import { PROGRESS_INVARIANTS } from "./node/progress.js";
import { RESOURCE_INVARIANTS } from "./node/resources.js";
import { RUN_INVARIANTS } from "./node/runs.js";
import { VOLUME_INVARIANTS } from "./node/volumes.js";
import { isMirror } from "../kube/statuses.js";
import { CONTAINER_INVARIANTS } from "./watch/containers.js";
import { POD_INVARIANTS } from "./watch/pod.js";

export const WATCH_INVARIANTS: WatchInvariant[] = [...POD_INVARIANTS, ...CONTAINER_INVARIANTS];
export const NODE_INVARIANTS: NodeInvariant[] = [
  ...RUN_INVARIANTS,
  ...PROBE_INVARIANTS,
  ...DELETION_INVARIANTS,
  ...PROGRESS_INVARIANTS,
  ...VOLUME_INVARIANTS,
  ...RESOURCE_INVARIANTS,
];
export const INVARIANTS: Invariant[] = [...WATCH_INVARIANTS, ...NODE_INVARIANTS, ...DRIVER_INVARIANTS];
/** The suite of the cases that breaches become. */
export const INVARIANTS_SUITE = "Invariants";

export interface Breach extends Symptom {
  invariant: string;
  detail?: string;
  /** Its key in a scenario, and otherwise its name. */
  pod: string;
  at: number;
  /** It rests on a time or a deadline, so a host that stalled may be its cause. */
  isTimed: boolean;
  /** It is something that the kubelet owed and did not do in time. */
  isOverdue: boolean;
}

export interface Verdict {
  /** The first of each kind for each pod, oldest first. */
  breaches: Breach[];
  /** What the kubelet still owes, each with the time at which it becomes a breach. */
  debts: Breach[];
  /** The invariants that had something to judge. */
  judged: string[];
}

/** Breaches with the same key are one finding. */
export function keyOf({ invariant, symptom, facts }: Pick<Breach, "invariant" | "symptom" | "facts">): string {
  return `${invariant} ${symptom} ${canonicalJson(facts)}`;
}

class Tally {
  private readonly breaches: Map<string, Breach> = new Map();
  private readonly debts: Breach[] = [];
  private readonly judged: Set<string> = new Set();

  add({ id, isTimed }: Invariant, pod: string, judgements: Iterable<Judgement>, deadline = { from: 0, now: 0 }): void {
    for (const { holds, at = 0, extraSeconds, ...wrong } of judgements) {
      this.judged.add(id);
      if (holds) continue;
      const isOwed = extraSeconds !== undefined;
      if (isOwed && deadline.from === Infinity) continue;
      const breach = {
        invariant: id,
        ...wrong,
        pod,
        at: isOwed ? deadline.from + extraSeconds : at,
        isTimed: isOwed || isTimed === true,
        isOverdue: isOwed,
      };
      const key = `${pod} ${keyOf(breach)}`;
      if (isOwed && breach.at > deadline.now) this.debts.push(breach);
      else if (breach.at < (this.breaches.get(key)?.at ?? Infinity)) this.breaches.set(key, breach);
    }
  }

  verdict(): Verdict {
    return {
      breaches: [...this.breaches.values()].sort((a, b) => a.at - b.at),
      debts: this.debts,
      judged: [...this.judged],
    };
  }
}

/** A static pod that starts anew may keep its mirror, whose status then begins again. */
function startsOf(pod: WatchedPod): WatchedPod[] {
  if (!isMirror(pod.states[0]?.state)) return [pod];
  const starts: WatchedPod[] = [];
  for (const seen of pod.states) {
    const last = starts.at(-1)?.states;
    if (last && last.at(-1)?.state.status?.startTime === seen.state.status?.startTime) last.push(seen);
    else starts.push({ states: [seen] });
  }
  return starts;
}

function tallyWatch(pods: WatchedPod[]): Tally {
  const tally = new Tally();
  for (const pod of pods.flatMap(startsOf)) {
    const { name = "", labels } = pod.states[0]?.state.metadata ?? {};
    for (const invariant of WATCH_INVARIANTS) tally.add(invariant, labels?.[KEY_LABEL] ?? name, invariant.judge(pod));
  }
  return tally;
}

/** Judges any pods by the invariants that need only the watch. */
export function judgeWatch(pods: WatchedPod[]): Verdict {
  return tallyWatch(pods).verdict();
}

function tallyDriver(
  tally: Tally,
  driver: DriverHistory,
  pods: WatchedPod[],
  keys?: Map<unknown, string | undefined>,
): Tally {
  for (const invariant of DRIVER_INVARIANTS)
    for (const [subject, judgement] of invariant.judge(driver, pods))
      tally.add(invariant, keys?.get(subject) ?? subject, [judgement]);
  return tally;
}

/** Judges the calls of one driver, beside the states of any pods. */
export function judgeDriver(driver: DriverHistory, pods: WatchedPod[]): Verdict {
  return tallyDriver(new Tally(), driver, pods).verdict();
}

/** The kubelet's time runs from the last step, or from its own last move with the pod, and not while it is kept waiting. */
function lastMove({ key, instances }: Life, { acts, blocks, journal }: History): number {
  const wasMet = ({ aim, from }: Block): boolean =>
    journal.some(
      ({ pod, container, words, at }) =>
        pod === key && container === aim.container && words === `is held at ${aim.moment}` && at > from,
    );
  return Math.max(
    ...blocks.filter((block) => block.pod === key && wasMet(block)).map(({ until = Infinity }) => until),
    ...acts.map(({ endedAt }) => endedAt),
    ...instances.flatMap(({ startedAt, deadBy = 0 }) => [startedAt, deadBy]),
  );
}

export function judgeHistory(history: History): Verdict {
  const tally = tallyWatch(history.pods);
  const version = KubernetesVersion.of(history.version);
  const promised = NODE_INVARIANTS.filter(({ versions }) => !versions || version.is(versions));
  const now = history.endsAtRest ? (history.looks.at(-1)?.at ?? 0) : 0;
  for (const life of livesIn(history)) {
    const deadline = { from: lastMove(life, history) + history.patience, now };
    for (const invariant of promised) tally.add(invariant, life.key, invariant.judge(life, history), deadline);
  }
  const keys = new Map(history.acts.map(({ manifest, pod }) => [manifest?.metadata?.name, pod]));
  for (const driver of history.drivers ?? []) tallyDriver(tally, driver, history.pods, keys);
  return tally.verdict();
}
