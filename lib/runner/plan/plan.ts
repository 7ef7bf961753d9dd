import { InputError } from "../../base/errors.js";
import { measuredFor } from "./durations.js";
import { shortHash } from "../../base/text.js";
import { versionCatalogue } from "../../model/catalogue.js";
import type { PlannedCase } from "../../model/results.js";
import { inRound } from "../../model/rounds.js";
import {
  gatesToOpen,
  innermost,
  resolveRequirements,
  type Requirements,
  type ResolvedRequirements,
} from "../../sdk/declare/requirements.js";
import type { DeclaredSpec } from "../lane-child/protocol.js";
import type { RunOptions } from "../options.js";
import { whyNotRun, type ExistingTarget } from "../../providers/existing/target.js";
import { specId } from "./select.js";
import { partsOf, takeShard, takeShardOfNodes } from "./shard.js";
import { targetOfVersion, type KindTarget } from "../../providers/kind/target.js";

export interface PlannedSpec {
  case: PlannedCase;
  declared: DeclaredSpec;
  requirements: ResolvedRequirements;
}

export type PlannedTarget = KindTarget | ExistingTarget;

export interface Plan {
  /** Of the whole selection, before sharding. */
  hash: string;
  targets: PlannedTarget[];
  specs: PlannedSpec[];
  /** The first spec of a selection of which none applies to its version. */
  inapplicable?: PlannedSpec;
  /** The selected specs that need both sides of a qualification, and so are not among `specs`. */
  forBothSides?: DeclaredSpec[];
  /** Whether the selection has no others. */
  isOnlyForBothSides?: boolean;
  /** Of a shard on an existing cluster: the part of each node's specs that it has, from 0 to 1. */
  parts?: Map<string, number>;
  /** What the user is told before anything is created. */
  notes?: string[];
  warnings?: string[];
}

/** Only a cluster that nodeproof creates can have a gate turned on. */
function requirementsOn(target: PlannedTarget, layers: Requirements[]): ResolvedRequirements {
  const { version } = target;
  const resolved = resolveRequirements(layers, version);
  const [gate] = "node" in target ? gatesToOpen(layers, version) : [];
  if (gate) resolved.inapplicable ??= `needs the feature gate ${gate}, which ${version.series} has off by default`;
  return resolved;
}

/** Plans one spec on any target. What follows from the version is worked out once, for all the nodes of a fleet. */
function plannerOf(declared: DeclaredSpec): (target: PlannedTarget, round: number) => PlannedSpec {
  const id = specId(declared);
  const resolved = new Map<string, ResolvedRequirements>();
  return (target, round) => {
    const key = target.version.toString();
    const requirements = resolved.get(key) ?? requirementsOn(target, [measuredFor(id), ...declared.requirements]);
    resolved.set(key, requirements);
    return {
      case: inRound<PlannedCase>(
        {
          kind: "spec",
          id,
          target: target.id,
          suite: declared.suite,
          title: declared.title,
          labels: requirements.labels.length > 0 ? requirements.labels : undefined,
        },
        round,
      ),
      declared,
      requirements,
    };
  };
}

/** Decides what runs on which version. It uses no fact of the host, so unequal runners agree on their shards. */
export function makePlan(
  selected: DeclaredSpec[],
  named: PlannedTarget[],
  options: Pick<RunOptions, "imageSource" | "repeat" | "shard" | "failed" | "existing">,
): Plan {
  const preferred = (spec: DeclaredSpec): PlannedTarget =>
    targetOfVersion(innermost(spec.requirements, "prefer") ?? versionCatalogue().default, options.imageSource);
  const wanted =
    named.length > 0
      ? named.flatMap((target) => selected.map((spec) => ({ spec, target })))
      : selected.map((spec) => ({ spec, target: preferred(spec) }));
  // On a target that the earlier report did not have, all that failed anywhere is run.
  const hasFailed = ({ spec, target }: (typeof wanted)[number]): boolean =>
    options.failed?.get(target.id)?.has(specId(spec)) ?? true;
  const pairs = wanted.filter(hasFailed);
  const rounds = Array.from({ length: options.repeat }, (_, index) => index + 1);
  const planners = new Map(selected.map((spec) => [spec, plannerOf(spec)]));
  const all = pairs.flatMap(({ spec, target }) => rounds.map((round) => planners.get(spec)!(target, round)));

  const { shard, existing } = options;
  const mayRun = ({ requirements }: PlannedSpec): boolean => !whyNotRun(requirements, existing);
  const specs = !shard ? all : existing ? takeShardOfNodes(all, shard, mayRun) : takeShard(all, shard);
  const inUse = new Set(specs.map((spec) => spec.case.target));
  const targets = new Map(pairs.map(({ target }) => [target.id, target]));
  return {
    hash: shortHash(all.map((spec) => [spec.case.target, spec.case.id])),
    targets: [...targets.values()].filter(({ id }) => inUse.has(id)),
    specs,
    parts: shard && existing && partsOf(specs.filter(mayRun), all.filter(mayRun)),
    inapplicable: all.every(({ requirements }) => requirements.inapplicable) ? all[0] : undefined,
  };
}

export function assertApplicable({ inapplicable, forBothSides, isOnlyForBothSides }: Plan): void {
  if (isOnlyForBothSides) {
    throw new InputError(
      `every selected spec compares two sides, as "${forBothSides?.[0]?.title}" does, and a run has one`,
      "Give the same selection to `nodeproof qualify --baseline X --candidate Y`.",
    );
  }
  if (!inapplicable) return;
  throw new InputError(
    `no selected spec applies: "${inapplicable.case.title}" ${inapplicable.requirements.inapplicable}`,
    "Name a version in that range with --kubernetes, or name none and each suite runs on the one that it prefers.",
  );
}
