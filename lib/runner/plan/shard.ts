import { groupBy } from "../../base/objects.js";
import { canonicalJson } from "../../base/text.js";
import type { PlannedCase } from "../../model/results.js";
import type { ResolvedRequirements } from "../../sdk/declare/requirements.js";

interface Shardable {
  case: PlannedCase;
  requirements: ResolvedRequirements;
}

function secondsOf(specs: Shardable[]): number {
  return specs.reduce((sum, { requirements }) => sum + (requirements.inapplicable ? 0 : requirements.estimate), 0);
}

/**
 * Lines the specs up by version and by configuration, and cuts the line into equal lengths of time. So a shard boots
 * few versions, and specs that share a restart stay together unless their group is too long to balance.
 */
export function takeShard<Spec extends Shardable>(
  specs: Spec[],
  { index, total }: { index: number; total: number },
): Spec[] {
  const share = secondsOf(specs) / total || 1;
  const pieces = [...groupBy(specs, (spec) => spec.case.target).values()]
    .flatMap((ofVersion) => [...groupBy(ofVersion, (spec) => canonicalJson(spec.requirements.settings)).values()])
    .flatMap((group) => (secondsOf(group) > share / 4 ? group.map((spec) => [spec]) : [group]));
  let elapsed = 0;
  return pieces.flatMap((piece) => {
    const middle = elapsed + secondsOf(piece) / 2;
    elapsed += secondsOf(piece);
    return Math.min(total, Math.floor(middle / share) + 1) === index ? piece : [];
  });
}

/** Divides only the specs that may run. The others go with the first of their node that does, so no shard has them alone. */
export function takeShardOfNodes<Spec extends Shardable>(
  specs: Spec[],
  shard: { index: number; total: number },
  mayRun: (spec: Spec) => boolean,
): Spec[] {
  const due = specs.filter(mayRun);
  const own = new Set(takeShard(due, shard));
  const firstOf = new Map(due.toReversed().map((spec) => [spec.case.target, spec]));
  return specs.filter((spec) => {
    const leader = mayRun(spec) ? spec : firstOf.get(spec.case.target);
    return leader ? own.has(leader) : shard.index === 1;
  });
}

/** For each target of a shard, the part of its time that the shard has. */
export function partsOf(own: Shardable[], all: Shardable[]): Map<string, number> {
  const whole = groupBy(all, (spec) => spec.case.target);
  const shares = [...groupBy(own, (spec) => spec.case.target)];
  return new Map(shares.map(([id, specs]) => [id, secondsOf(specs) / secondsOf(whole.get(id)!) || 1]));
}
