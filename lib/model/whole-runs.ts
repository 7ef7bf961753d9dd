import type { Run } from "./results.js";

/** The shards of one night start within this time of the first, on either side of midnight. */
const SHARD_SPREAD_MS = 12 * 3600_000;

export function startOf({ startedAt }: Run): number {
  return Date.parse(startedAt) || 0;
}

export function inOrderOfTime(runs: Run[]): Run[] {
  return runs.toSorted((a, b) => startOf(a) - startOf(b));
}

function completes(shards: Run[], run: Run): boolean {
  const first = shards[0]!;
  return (
    first.planHash === run.planHash &&
    first.shard?.total === run.shard?.total &&
    startOf(run) - startOf(first) < SHARD_SPREAD_MS &&
    shards.every(({ shard }) => shard?.index !== run.shard?.index)
  );
}

/** Each run without shards, and each set of shards that belong together, oldest first. */
export function wholeRuns(runs: Run[]): Run[][] {
  const wholes: Run[][] = [];
  for (const run of inOrderOfTime(runs)) {
    const fellows = run.shard && wholes.findLast((shards) => completes(shards, run));
    if (fellows) fellows.push(run);
    else wholes.push([run]);
  }
  return wholes;
}
