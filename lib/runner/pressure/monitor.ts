import { setTimeout as sleep } from "node:timers/promises";
import { poll } from "../../base/poll.js";
import { ifAny, mean, median } from "../../base/statistics.js";
import type { Load } from "../../model/results.js";
import type { Pulses } from "../../providers/life.js";
import { BEAT_SECONDS, parseBeat, type Beat } from "../../providers/pulse.js";
import type { Pressure } from "../schedule/admission.js";
import { intervalOf, lagOf, SPELL_BEATS, worstLoad, type Interval } from "./load.js";

/** A node is calm once it has not been starved for this long. */
const CALM_SECONDS = 15;
/** A beat that is this late is taken for a stall before it has come. */
const SILENT_SECONDS = 1;
/** For how long a silence holds up a verdict, and the clocks of specs. */
const LONGEST_SILENCE_SECONDS = 30;
const PRESENT_SECONDS = 2;
/** Jobs compute in bursts, so a lull is no sign of room. */
const LATELY_SECONDS = 12;
const POD_START_MEMORY_SECONDS = 15;
/** No spec lasts longer. */
const KEPT_BEATS = 4 * 3600;

interface Watched {
  intervals: Interval[];
  /** Absent while there is no pulse, as during a restart of the node. */
  last?: { beat: Beat; at: number };
  isDirect: boolean;
  lostSeconds: number;
  /** When it was last seen to be starved. */
  starvedAt: number;
}

export function now(): number {
  return performance.now() / 1000;
}

function silenceOf({ last }: Watched): number {
  const late = last ? now() - last.at - BEAT_SECONDS : 0;
  return late >= SILENT_SECONDS ? late : 0;
}

function intervalsSince({ intervals }: Watched, since: number): Interval[] {
  return intervals.slice(intervals.findLastIndex(({ at }) => at < since) + 1);
}

/** Follows the pulses of the nodes of one host. It needs nothing of this machine, so the engine may be remote. */
export class Monitor {
  private readonly nodes: Map<string, Watched> = new Map();
  private podStarts: { at: number; seconds: number }[] = [];

  /** Until the signal, and again whenever the pulse has ended. A node that has none is never called starved. */
  watch(node: string, pulses: Pulses, signal: AbortSignal): void {
    if (this.nodes.has(node)) return;
    const watched: Watched = { intervals: [], isDirect: pulses.isDirect, lostSeconds: 0, starvedAt: -Infinity };
    this.nodes.set(node, watched);
    const follow = async (): Promise<void> => {
      while (!signal.aborted) {
        await this.listen(watched, pulses.of(node, signal)).catch(() => undefined);
        watched.last = undefined;
        await sleep(BEAT_SECONDS * 1000, undefined, { signal }).catch(() => undefined);
      }
      this.nodes.delete(node);
    };
    void follow();
  }

  notePodStart(seconds: number): void {
    this.podStarts.push({ at: now(), seconds });
  }

  /** How the host is doing now. One node that is paused says nothing of it. */
  pressure(): Pressure {
    const watched = [...this.nodes.values()];
    const present = watched.map((node) => intervalsSince(node, now() - PRESENT_SECONDS)).filter((it) => it.length > 0);
    const cpus = watched.find(({ last }) => last)?.last?.beat.cpus;
    const queueOf = (intervals: Interval[]): number | undefined =>
      ifAny(
        mean,
        intervals.map((each) => each.runQueue),
      );
    const runQueue = queueOf(present.flat());
    const lately = queueOf(watched.flatMap((node) => intervalsSince(node, now() - LATELY_SECONDS))) ?? 0;
    this.podStarts = this.podStarts.filter(({ at }) => at > now() - POD_START_MEMORY_SECONDS);
    return {
      podStartSeconds: ifAny(
        median,
        this.podStarts.map(({ seconds }) => seconds),
      ),
      host:
        cpus === undefined || runQueue === undefined
          ? undefined
          : {
              cpus,
              runQueue: Math.max(runQueue, (runQueue + 2 * lately) / 3),
              lag: ifAny(median, present.map(lagOf)) ?? 0,
              cpuPressure: ifAny(
                mean,
                present.flat().flatMap((each) => each.cpuPressure ?? []),
              ),
            },
    };
  }

  silentSeconds(nodes: string[]): number {
    return Math.max(0, ...this.watched(nodes).map((node) => (node.isDirect ? silenceOf(node) : 0)));
  }

  isCalm(nodes: string[]): boolean {
    return (
      this.silentSeconds(nodes) === 0 && this.watched(nodes).every(({ starvedAt }) => starvedAt < now() - CALM_SECONDS)
    );
  }

  recentLoad(nodes: string[]): Load | undefined {
    return this.loadSince(nodes, now() - CALM_SECONDS - SPELL_BEATS * BEAT_SECONDS);
  }

  /** For how long these nodes have stood still so far. It never falls. */
  lostSeconds(nodes: string[]): number {
    const lost = this.watched(nodes).map((it) => it.lostSeconds + Math.min(silenceOf(it), LONGEST_SILENCE_SECONDS));
    return lost.reduce((sum, seconds) => sum + seconds, 0);
  }

  /** The worst that is known of these nodes since a moment. */
  loadSince(nodes: string[], since: number): Load | undefined {
    return worstLoad(
      this.watched(nodes).map((node) => {
        const intervals = intervalsSince(node, since);
        const lateSeconds = node.isDirect ? silenceOf(node) : 0;
        const runQueue = node.last?.beat.runQueue ?? 0;
        return lateSeconds > 0 ? [...intervals, { at: now(), lateSeconds, runQueue }] : intervals;
      }),
    );
  }

  /** Waits for each node's next beat, since only that tells of a stall that goes on. */
  async catchUp(nodes: string[], signal: AbortSignal): Promise<void> {
    const asked = now();
    const isBehind = (node: Watched): boolean =>
      node.last !== undefined && node.last.at < asked && silenceOf(node) < LONGEST_SILENCE_SECONDS;
    const assertHeard = (): void => {
      if (this.watched(nodes).some(isBehind)) throw new Error("a beat is due");
    };
    await poll(assertHeard, { patience: Infinity, intervalMs: 200, signal }).catch(() => undefined);
  }

  private watched(nodes: string[]): Watched[] {
    return nodes.flatMap((node) => this.nodes.get(node) ?? []);
  }

  private async listen(watched: Watched, lines: AsyncIterable<string>): Promise<void> {
    for await (const line of lines) {
      const beat = parseBeat(line);
      if (!beat) continue;
      watched.lostSeconds += Math.min(silenceOf(watched), LONGEST_SILENCE_SECONDS);
      if (watched.last) watched.intervals.push(intervalOf(watched.last.beat, beat, now()));
      if (watched.intervals.length > KEPT_BEATS) watched.intervals.shift();
      if (worstLoad([watched.intervals.slice(-SPELL_BEATS)])?.isStarved) watched.starvedAt = now();
      watched.last = { beat, at: now() };
    }
  }
}
