// Plays rounds of some work, and fails for each count that keeps growing.
import { setTimeout as pause } from "node:timers/promises";
import { check, checkEach, eventually, type TestNode } from "nodeproof";
import { KiB } from "../support/units.js";
import { leakOf, mayLeak, MOST_ROUNDS, retained, ROUNDS } from "./growth.js";
import { goroutines, heapByOwner, KUBELET } from "./readers/go-runtime.js";
import { series } from "./readers/metrics.js";
import { cgroups, descriptors, mounts } from "./readers/on-node.js";
import { seriesOf, totalOf, type Tally } from "./readers/tally.js";

/** The slowest clean-up is the collection of containers, once a minute. Idle connections close after 90 s. */
const CLEAN_UP = { within: 100 };
/** A reading costs the kubelet a collection and four scrapes. */
const BETWEEN_READINGS_MS = 4000;
const ALL = "all";
const PLOTTED_PARTS = 3;

interface Count {
  name: string;
  unit: "count" | "bytes";
  read: (node: TestNode) => Promise<Tally>;
  /** Growth of up to this much a round is no leak, in one part and in all together. */
  least: { part: number; all: number };
}

const EXACT = { unit: "count", least: { part: 0, all: 0 } } as const;

/** The heap is read first, since the other readings leave garbage. */
function countsOf(heapBytes: number): Count[] {
  return [
    { name: "live heap", unit: "bytes", read: heapByOwner, least: { part: heapBytes, all: 8 * heapBytes } },
    { name: "goroutines", read: goroutines, ...EXACT },
    { name: "descriptors", read: descriptors, ...EXACT },
    { name: "mounts", read: mounts, ...EXACT },
    { name: "cgroups", read: cgroups, ...EXACT },
    // A new kind of error adds a series to its family, and so does the first slow call of each kind.
    { name: "metric series", read: series, ...EXACT, least: { part: 0, all: Infinity } },
  ];
}

type Readings = Count & { tallies: Tally[] };

function seriesIn({ tallies, least }: Readings): { name: string; values: number[]; least: number }[] {
  const parts = seriesOf(tallies).map((part) => ({ ...part, least: least.part }));
  return [...parts, { name: ALL, values: tallies.map(totalOf), least: least.all }];
}

interface Leak {
  readings: Readings;
  part: string;
  values: number[];
  aRound: number;
}

/** The total is named only if no part explains it. */
function leaksIn(readings: Readings): Leak[] {
  const leaks = seriesIn(readings).flatMap(({ name, values, least }) => {
    const aRound = leakOf(values, least);
    return aRound === undefined ? [] : [{ readings, part: name, values, aRound }];
  });
  return leaks.length > 1 ? leaks.filter(({ part }) => part !== ALL) : leaks;
}

function growing({ tallies }: Readings): { name: string; values: number[] }[] {
  const growthOf = ({ values }: { values: number[] }): number => values.at(-1)! - retained(values)[0]!;
  return seriesOf(tallies)
    .filter((part) => growthOf(part) > 0)
    .sort((a, b) => growthOf(b) - growthOf(a))
    .slice(0, PLOTTED_PARTS);
}

function fail({ readings, part, values, aRound }: Leak, isFirst: boolean): void {
  const { name, unit, tallies, least } = readings;
  const mostly = growing(readings).map((each) => `mostly of ${each.name}`);
  const details = part === ALL ? mostly : (tallies.at(-1)?.get(part)?.example.split("\n") ?? []);
  const story = [
    `${isFirst ? "" : "\n"}${name} of ${part} kept growing: ${values.map(Math.round).join(", ")}`,
    ...details.filter(Boolean).map((line) => `    ${line}`),
    "  left by each round",
  ].join("\n");
  const checked = `${unit === "bytes" ? "bytes of " : ""}${name} of ${part} left by each round`;
  check(checked, Number(aRound.toFixed(2)), (it) => it.to.be.at.most(part === ALL ? least.all : least.part, story));
}

export interface Work {
  /** Does the same each time, and leaves the node with the pods that it had. */
  round: () => Promise<void>;
  /** How much one function's live heap may grow in a round. Bounded caches keep a little of every pod. */
  heapKiB: number;
}

export async function expectNoLeak(node: TestNode, { round, heapKiB }: Work): Promise<void> {
  const all = countsOf(heapKiB * KiB).map((count): Readings => ({ ...count, tallies: [] }));
  const play = async (rounds: number): Promise<void> => {
    for (let played = 0; played < rounds; played++) {
      await round();
      for (const { read, tallies } of all) tallies.push(await eventually("the kubelet is read", () => read(node)));
    }
  };
  // The first round is not judged: it makes what the kubelet makes only once.
  await play(1 + ROUNDS);
  checkEach(all, ({ name, tallies }) =>
    check(`the least reading of ${name}`, Math.min(...tallies.map(totalOf)), (it) => it.to.be.above(0)),
  );
  const doubts = all.flatMap((readings) =>
    seriesIn(readings).flatMap(({ name, values, least }) =>
      mayLeak(values, least) ? `${readings.name} of ${name}` : [],
    ),
  );
  try {
    if (doubts.length === 0) return;
    node.note(`More rounds were played, since these grew in the first ${ROUNDS}: ${doubts.join("; ")}.`);
    await play(MOST_ROUNDS - ROUNDS);
    await untilLetGo(node, all);
  } finally {
    for (const readings of all) {
      const { name, unit, tallies } = readings;
      node.measure({ name, unit, values: tallies.map(totalOf), parts: growing(readings) });
    }
  }
}

/** On a busy host a kubelet can fall further behind with each round. Only what it never lets go of has leaked. */
async function untilLetGo(node: TestNode, all: Readings[]): Promise<void> {
  const letGo = async (): Promise<void> => {
    const leaking = all.filter((readings) => leaksIn(readings).length > 0);
    if (leaking.length > 0) await pause(BETWEEN_READINGS_MS, undefined, { signal: node.api.signal });
    for (const { read, tallies } of leaking) tallies.splice(-1, 1, await read(node));
    // One leak of the kubelet's brings along those of the libraries that it uses, which explain less.
    const isOwn = ({ part }: Leak): number => Number(KUBELET.test(part));
    const leaks = leaking.flatMap(leaksIn).sort((a, b) => isOwn(b) - isOwn(a));
    checkEach(leaks, (leak) => fail(leak, leak === leaks[0]));
  };
  await eventually("the kubelet has let go of what the rounds left", letGo, CLEAN_UP);
}
