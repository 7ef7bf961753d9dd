import { groupBy } from "../../base/objects.js";
import type { Run } from "../../model/results.js";
import { plural } from "../view/text.js";

export function describeRun({ id, shard }: Run): string {
  return shard ? `shard ${shard.index}/${shard.total} (run ${id})` : `run ${id}`;
}

function gapsOfPlan(runs: Run[]): string[] {
  const total = runs[0]?.shard?.total ?? 1;
  const targets = [...new Set(runs.flatMap((run) => run.targets.map(({ id }) => id)))].join(", ");
  const plan = `plan ${runs[0]?.planHash}${targets && ` (${targets})`}`;
  const counts = Array.from(
    { length: total },
    (_, index) => runs.filter(({ shard }) => shard?.index === index + 1).length,
  );
  const present = counts.filter((count) => count > 0);
  const fewest = Math.min(...present);
  const uneven = (count: number): string =>
    `is there ${plural(count, "time")}, but shard ${counts.indexOf(fewest) + 1}/${total} only ${plural(fewest, "time")}: one is doubled, or the other is missing`;
  return counts.flatMap((count, index) =>
    count === fewest ? [] : `Shard ${index + 1}/${total} of ${plan} ${count === 0 ? "is missing" : uneven(count)}.`,
  );
}

/** The shards of one plan must all be there equally often: once for one night, and n times for n nights. */
export function shardGaps(runs: Run[]): string[] {
  const sharded = runs.filter(({ shard }) => shard);
  return [...groupBy(sharded, ({ planHash, shard }) => `${planHash}/${shard?.total}`).values()].flatMap(gapsOfPlan);
}
