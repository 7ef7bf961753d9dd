import { InputError } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { versionCatalogue } from "../../model/catalogue.js";
import type { PlannedCase } from "../../model/results.js";
import { innermost, resolveRequirements, type ResolvedRequirements } from "../../sdk/declare/requirements.js";
import type { DeclaredSpec } from "../lane-child/protocol.js";
import type { RunOptions } from "../options.js";
import { selectTitles } from "./select-titles.js";
import { takeShard } from "./shard.js";
import { targetOfVersion, type PlannedTarget } from "../../providers/kind/target.js";

export interface PlannedSpec {
  case: PlannedCase;
  declared: DeclaredSpec;
  requirements: ResolvedRequirements;
}

export interface Plan {
  /** Of the whole selection, before sharding. */
  hash: string;
  targets: PlannedTarget[];
  specs: PlannedSpec[];
  /** The first spec of a selection of which none applies to its version. */
  inapplicable?: PlannedSpec;
  warnings?: string[];
}

function specId({ suite, title }: Pick<DeclaredSpec, "suite" | "title">): string {
  return `${suite
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 40)}-${shortHash(title, 8)}`;
}

export async function select(
  specs: DeclaredSpec[],
  { grep, skip }: Pick<RunOptions, "grep" | "skip">,
  signal: AbortSignal,
): Promise<DeclaredSpec[]> {
  if (specs.length === 0)
    throw new InputError("the spec files declare no spec", "Add a describe block with an it() in it.");
  const chosen = await selectTitles(
    specs.map(({ title }) => title),
    { grep, skip },
    signal,
  );
  const selected = specs.filter(({ title }) => chosen.has(title));
  if (selected.length > 0) return selected;
  const given = [...grep.map(({ source }) => `--grep ${source}`), ...skip.map(({ source }) => `--skip ${source}`)].join(
    " with ",
  );
  const suites = [...new Set(specs.map(({ suite }) => suite))].join(", ");
  throw new InputError(
    `${given} selects no spec`,
    `Match a title that \`nodeproof list\` shows. The suites are ${suites}.`,
  );
}

function planSpec(declared: DeclaredSpec, target: PlannedTarget, round: number): PlannedSpec {
  const [idEnd, titleEnd] = round === 1 ? ["", ""] : [`-${round}`, ` (repeat ${round})`];
  return {
    case: {
      kind: "spec",
      id: specId(declared) + idEnd,
      target: target.id,
      suite: declared.suite,
      title: declared.title + titleEnd,
    },
    declared,
    requirements: resolveRequirements(declared.requirements, target.version),
  };
}

/** Decides what runs on which version. It uses no fact of the host, so unequal runners agree on their shards. */
export function makePlan(
  selected: DeclaredSpec[],
  named: PlannedTarget[],
  options: Pick<RunOptions, "imageSource" | "repeat" | "shard">,
): Plan {
  const preferred = (spec: DeclaredSpec): PlannedTarget =>
    targetOfVersion(innermost(spec.requirements, "prefer") ?? versionCatalogue().default, options.imageSource);
  const pairs =
    named.length > 0
      ? named.flatMap((target) => selected.map((spec) => ({ spec, target })))
      : selected.map((spec) => ({ spec, target: preferred(spec) }));
  const rounds = Array.from({ length: options.repeat }, (_, index) => index + 1);
  const all = pairs.flatMap(({ spec, target }) => rounds.map((round) => planSpec(spec, target, round)));

  const specs = options.shard ? takeShard(all, options.shard) : all;
  const targets = new Map(pairs.map(({ target }) => [target.id, target]));
  return {
    hash: shortHash(all.map((spec) => [spec.case.target, spec.case.id])),
    targets: [...targets.values()].filter(({ id }) => specs.some((spec) => spec.case.target === id)),
    specs,
    inapplicable: all.every(({ requirements }) => requirements.inapplicable) ? all[0] : undefined,
  };
}

export function assertApplicable({ inapplicable }: Plan): void {
  if (!inapplicable) return;
  throw new InputError(
    `no selected spec applies: "${inapplicable.case.title}" ${inapplicable.requirements.inapplicable}`,
    "Name a version in that range with --kubernetes, or name none and each suite runs on the one that it prefers.",
  );
}
