import { InputError } from "../../base/errors.js";
import type { CaseResult, Run, Target } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { kubeletName } from "../../report/view/kubelet-name.js";
import { shardGaps } from "../../report/store/shards.js";
import { readResults } from "../../report/store/stored.js";

/** The baseline or the candidate of a qualification. */
export interface Side {
  label: string;
  runs: Run[];
  /** The shards that are missing or doubled. */
  gaps: string[];
  /** Of a stored side: the release of nodeproof that wrote it. */
  release?: string;
}

export function labelOf(runs: Run[]): string {
  const targets = runs.flatMap((run) => run.targets);
  return [...new Set(targets.map((target) => kubeletName(target)))].join(", ");
}

export function targetsOf({ runs }: Side): Target[] {
  return [...new Map(runs.flatMap(({ targets }) => targets).map((target) => [target.id, target])).values()];
}

export function casesOf({ runs }: Side, target: Target): CaseResult[] {
  return runs.flatMap(({ cases }) => cases).filter((result) => result.target === target.id);
}

/** The runs that tested one of these targets, without their other targets. */
export function runsOn({ runs }: Side, targets: Target[]): Run[] {
  const ids = new Set(targets.map(({ id }) => id));
  return runs
    .map((run) => ({ ...run, targets: run.targets.filter(({ id }) => ids.has(id)) }))
    .filter((run) => run.targets.length > 0);
}

/** Picks the ids of some stored specs, given their titles by id, as --grep, --skip and --spec do among the specs to run. */
export type Selector = (titles: Map<string, string>) => Promise<Set<string>>;

function isSpec({ kind }: CaseResult): boolean {
  return kind === "spec";
}

/** Reads a report folder as one side, keeping the selected specs with all their rounds, and the breaches that they met. */
export async function storedSide(folder: string, select: Selector): Promise<Side> {
  const { runs, merge, qualification, tool } = await readResults(folder);
  if (qualification || runs.some(({ command }) => command !== "run")) {
    throw new InputError(
      `${folder} holds a report of ${qualification ? "qualify" : "verify"}, not of a run`,
      "Name a folder written by run or report, or the baseline or candidate folder inside a qualification.",
    );
  }
  if (runs.some(({ targets }) => targets.some(({ sides }) => sides))) {
    throw new InputError(
      `${folder} holds a run with both sides of a qualification on one cluster`,
      "Name the baseline or candidate folder beside it.",
    );
  }
  const specs = runs.flatMap(({ cases }) => cases.filter(isSpec));
  const chosen = await select(new Map(specs.map(withoutRound).map(({ id, title }) => [id, title])));
  const dropped = new Set(specs.filter((result) => !chosen.has(withoutRound(result).id)).map(({ id }) => id));
  const isKept = (result: CaseResult): boolean =>
    isSpec(result) ? !dropped.has(result.id) : !result.metBy?.length || result.metBy.some((id) => !dropped.has(id));
  const selected = runs.map((run) => ({ ...run, cases: run.cases.filter(isKept) }));
  const hasSpecs = (some: Run[]): boolean => some.some(({ cases }) => cases.some(isSpec));
  if (hasSpecs(runs) && !hasSpecs(selected)) {
    throw new InputError(
      `--grep, --skip and --spec select none of the specs in ${folder}`,
      "Widen the selection, or name a folder whose run had these specs.",
    );
  }
  return {
    label: labelOf(runs) || folder,
    runs: selected,
    release: tool.version,
    gaps: [...new Set([...shardGaps(runs), ...(merge?.gaps ?? [])])],
  };
}
