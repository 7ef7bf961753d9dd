import { InputError } from "../../base/errors.js";
import type { Results, Run } from "../../model/results.js";
import { inOrderOfTime } from "../nights/nights.js";
import { buildGaps } from "../view/builds.js";
import { copyEvidence } from "./evidence.js";
import { prepareFolder, refuseAsOutput } from "./folder.js";
import { describeRun, shardGaps } from "./shards.js";
import { removeStale } from "./stale.js";
import { readResults, resultsOf } from "./stored.js";

/** Joins stored reports, and copies their evidence to the output folder. All input is checked before anything is written. */
export async function mergeFolders(folders: string[], output: string): Promise<Results> {
  if (folders.length === 0) throw new InputError("no report folder was named", "Name at least one.");
  const inputs: [string, Results][] = [];
  for (const folder of folders) {
    const results = await readResults(folder);
    if (results.qualification && folders.length > 1) {
      throw new InputError(`${folder} holds a qualification, which cannot be merged`, "Name the folders of its runs.");
    }
    await refuseAsOutput(folder, output);
    inputs.push([folder, results]);
  }
  await prepareFolder(output);
  removeStale(output, folders);

  const runs = new Map<string, Run>();
  const doubled = new Set<string>();
  for (const [folder, results] of inputs) {
    for (const run of results.runs) {
      if (runs.has(run.id)) doubled.add(`The same ${describeRun(run)} is doubled; it is counted once.`);
      else runs.set(run.id, await copyEvidence(run, folder, output));
    }
  }
  const qualification = inputs[0]?.[1].qualification;
  if (qualification) return resultsOf([...runs.values()], { qualification });
  const inOrder = inOrderOfTime([...runs.values()]);
  return resultsOf(inOrder, { merge: { gaps: [...shardGaps(inOrder), ...buildGaps(inOrder), ...doubled] } });
}
