import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import type { Qualification } from "../../model/qualification.js";
import type { Results, Run } from "../../model/results.js";
import { inOrderOfTime } from "../../model/whole-runs.js";
import { buildGaps } from "../view/builds.js";
import { viewOf } from "../view/view.js";
import { Abridger, MERGE_LIMITS } from "./abridge.js";
import { copyEvidence, moveEvidence } from "./evidence.js";
import { beginReports, prepareFolder, refuseAsOutput } from "./folder.js";
import { describeRun, shardGaps } from "./shards.js";
import { readResults, RESULTS_FILE, resultsOf } from "./stored.js";

function joined(runs: Run[], qualification: Qualification | undefined, doubled: Set<string>): Results {
  if (qualification) return resultsOf(runs, { qualification });
  const inOrder = inOrderOfTime(runs);
  return resultsOf(inOrder, { merge: { gaps: [...shardGaps(inOrder), ...buildGaps(inOrder), ...doubled] } });
}

/** Joins stored reports, and copies their evidence to the output folder. All input is checked before anything is written. */
export async function mergeFolders(folders: string[], output: string, say?: (text: string) => void): Promise<Results> {
  if (folders.length === 0) throw new InputError("no report folder was named", "Name at least one.");
  // A lone folder is rendered anew as it is.
  const abridger = new Abridger(folders.length > 1 ? MERGE_LIMITS : { ...MERGE_LIMITS, wholeResults: Infinity });
  const [ids, doubled] = [new Set<string>(), new Set<string>()];
  let qualification: Qualification | undefined;
  for (const folder of folders) {
    const results = await readResults(folder);
    ({ qualification } = results);
    if (qualification && folders.length > 1) {
      throw new InputError(`${folder} holds a qualification, which cannot be merged`, "Name the folders of its runs.");
    }
    await refuseAsOutput(folder, output);
    for (const run of results.runs) {
      if (ids.has(run.id)) doubled.add(`The same ${describeRun(run)} is doubled; it is counted once.`);
      else abridger.add({ run, folder });
      ids.add(run.id);
    }
  }
  await prepareFolder(output);

  // The earlier report's evidence must be out of the way before any is copied.
  if (existsSync(join(output, RESULTS_FILE))) {
    const bare = abridger.sources.map(({ run }) => moveEvidence(run, () => undefined));
    const moved = await beginReports(output, viewOf(joined(bare, qualification, doubled)), folders);
    if (moved) say?.(moved);
  }
  const runs: Run[] = [];
  for (const { run, folder } of abridger.sources) runs.push(await copyEvidence(run, folder, output));
  return joined(runs, qualification, doubled);
}
