// What is done, and said, when something went wrong on a starved node.
import { setTimeout as sleep } from "node:timers/promises";
import { HostError, InputError, messageOf } from "../../base/errors.js";
import { firstOf, sharedController } from "../../base/abort.js";
import { poll } from "../../base/poll.js";
import { KubeletRefusal } from "../../kubelet/readiness.js";
import type { CaseResult, Load } from "../../model/results.js";
import { BEAT_SECONDS } from "../../providers/pulse.js";
import type { Pulses } from "../../providers/life.js";
import type { LifeCycle } from "../life-cycle.js";
import type { Session } from "../session.js";
import { describeLoad } from "./load.js";
import { now, type Monitor } from "./monitor.js";

export const MOST_STARVED_ATTEMPTS = 5;
export const CALM_PATIENCE = 180;
const BEATS_TO_JUDGE = 5;

export function starvationMessage(load: Load, attempts: number, saw?: string): string {
  const how = attempts >= MOST_STARVED_ATTEMPTS ? `in each of ${attempts} attempts` : "and no calm came";
  return [
    `the node was starved ${how}, so this says nothing of the kubelet: ${describeLoad(load)}`,
    // The fix that it names would be for a calm host.
    ...(saw ? [`What was seen: ${saw.split("\nFix: ")[0]}`] : []),
    "Fix: Stop what else loads or pauses the host, or give it more CPUs.",
  ].join("\n");
}

export function rerunNote(attempts: Required<CaseResult>["starvedAttempts"]): string {
  const reasons = attempts.map(({ load, problem }) =>
    [describeLoad(load), problem?.message.split("\n")[0]].filter(Boolean).join(", and the attempt saw: "),
  );
  return `It was run again on a calm node, and only that counts. Before, the node was starved: ${reasons.join("; ")}`;
}

async function untilCalm(monitor: Monitor, nodes: string[], signal: AbortSignal): Promise<boolean> {
  const assertCalm = (): true => {
    if (!monitor.isCalm(nodes)) throw new Error("it is not calm");
    return true;
  };
  return poll(assertCalm, { patience: CALM_PATIENCE, signal }).catch(() => false);
}

/** Whether these nodes were starved just now, and have since become calm. */
export async function outwait(monitor: Monitor, nodes: string[], signal: AbortSignal): Promise<boolean> {
  await monitor.catchUp(nodes, signal);
  return monitor.recentLoad(nodes)?.isStarved === true && untilCalm(monitor, nodes, signal);
}

/** Does a step of a cluster's set-up, and again once the host is calm if it went wrong while that was starved. */
async function outlastingStarvation<T>(
  { signal, say }: Session,
  monitor: Monitor,
  nodes: () => string[],
  work: () => Promise<T>,
): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    const since = now();
    try {
      return await work();
    } catch (error) {
      // A kubelet that refuses its settings does so on any host, and its crash loop is a load of its own.
      const isOwnFault = error instanceof InputError || error instanceof KubeletRefusal;
      if (signal.aborted || isOwnFault || nodes().length === 0) throw error;
      // A boot may fail before its nodes have a pulse.
      if (!monitor.loadSince(nodes(), since)) await sleep(BEATS_TO_JUDGE * BEAT_SECONDS * 1000);
      await monitor.catchUp(nodes(), signal);
      const load = monitor.loadSince(nodes(), since);
      if (!load?.isStarved) throw error;
      if (attempts === MOST_STARVED_ATTEMPTS || !(await untilCalm(monitor, nodes(), signal)))
        throw signal.aborted ? error : new HostError(starvationMessage(load, attempts, messageOf(error)));
      say(`a step of the set-up is done again, because it went wrong on a starved node: ${describeLoad(load)}`);
    }
  }
}

/** Shields a cluster's steps from starvation while `steps` runs, which says when nodes can have a pulse. */
export async function whileMonitored(
  session: Session,
  { life, monitor, pulses }: { life: LifeCycle; monitor: Monitor; pulses: Pulses },
  steps: (onNodesUp: (nodes: string[]) => void) => Promise<void>,
): Promise<void> {
  const ended = sharedController();
  let nodes: string[] = [];
  life.shield = (step) => outlastingStarvation(session, monitor, () => nodes, step);
  try {
    await steps((names) => {
      nodes = names;
      for (const name of names) monitor.watch(name, pulses, firstOf(session.signal, ended.signal));
    });
  } finally {
    nodes = [];
    ended.abort();
  }
}
