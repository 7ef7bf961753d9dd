import { InputError } from "../base/errors.js";
import type { CaseResult, Run, Target } from "../model/results.js";
import { shardGaps } from "../report/shards.js";
import { readResults } from "../report/stored.js";

/** The baseline or the candidate of a qualification. */
export interface Side {
  label: string;
  runs: Run[];
  /** The shards that are missing or doubled. */
  gaps: string[];
}

export function labelOf(runs: Run[]): string {
  const targets = runs.flatMap((run) => run.targets);
  return [...new Set(targets.map(({ version, kubelet }) => (kubelet ? `${version} (own binary)` : version)))].join(
    ", ",
  );
}

export function targetsOf({ runs }: Side): Target[] {
  return [...new Map(runs.flatMap(({ targets }) => targets).map((target) => [target.id, target])).values()];
}

export function casesOf({ runs }: Side, target: Target): CaseResult[] {
  return runs.flatMap(({ cases }) => cases).filter((result) => result.target === target.id);
}

/** Reads a report folder as one side, keeping the specs whose titles are selected. */
export async function storedSide(folder: string, isSelected: (title: string) => boolean): Promise<Side> {
  const { runs, merge, qualification } = await readResults(folder);
  if (qualification || runs.some(({ command }) => command !== "run")) {
    throw new InputError(
      `${folder} holds a report of ${qualification ? "qualify" : "verify"}, not of a run`,
      "Name a folder written by run or report, or the baseline or candidate folder inside a qualification.",
    );
  }
  const isSpec = ({ kind }: CaseResult): boolean => kind === "spec";
  const selected = runs.map((run) => ({
    ...run,
    cases: run.cases.filter((result) => !isSpec(result) || isSelected(result.title)),
  }));
  const hasSpecs = (some: Run[]): boolean => some.some(({ cases }) => cases.some(isSpec));
  if (hasSpecs(runs) && !hasSpecs(selected)) {
    throw new InputError(`--grep and --skip select none of the specs in ${folder}`, "Widen the selection.");
  }
  return {
    label: labelOf(runs) || folder,
    runs: selected,
    gaps: [...new Set([...shardGaps(runs), ...(merge?.gaps ?? [])])],
  };
}
