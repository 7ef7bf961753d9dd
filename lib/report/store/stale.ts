import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import type { Results } from "../../model/results.js";
import { isInsideFolder } from "./evidence.js";
import { JUNIT_FILE } from "../junit.js";
import { MARKS } from "./marks.js";
import { parseResults, RESULTS_FILE } from "./stored.js";

/** The folders in which a qualification keeps the reports of the runs that it makes. */
const QUALIFICATION_FOLDERS = ["baseline", "candidate", "rerun"];

function storedIn(folder: string): Results | undefined {
  try {
    return parseResults(readFileSync(join(folder, RESULTS_FILE), "utf8"), folder);
  } catch {
    return undefined;
  }
}

/** Whether the folder holds a report that its user asked for by name, as opposed to a part of a qualification. */
export function holdsOwnReport(folder: string): boolean {
  return storedIn(folder)?.runs.some(({ args }) => args[0] !== "qualify") ?? false;
}

function removeEmptyFolders(folder: string, root: string): void {
  for (let each = folder; each !== root && readdirSync(each).length === 0; each = dirname(each)) rmdirSync(each);
}

function removeEvidence(root: string, { runs }: Results): void {
  for (const path of runs.flatMap(({ cases }) => cases).flatMap(({ artifacts = [] }) => artifacts)) {
    const file = join(root, path);
    if (!isInsideFolder(path) || !file.startsWith(join(root, "artifacts") + sep) || !existsSync(file)) continue;
    // A link on the way may lead out of the folder.
    if (realpathSync(file) !== file || !lstatSync(file).isFile()) continue;
    rmSync(file);
    removeEmptyFolders(dirname(file), root);
  }
}

function removePart(part: string): void {
  const results = storedIn(part);
  if (!results || holdsOwnReport(part) || realpathSync(part) !== part) return;
  removeEvidence(part, results);
  for (const name of readdirSync(part)) {
    const mark = MARKS.get(name);
    const isReport = mark ? readFileSync(join(part, name), "utf8").includes(mark) : JUNIT_FILE.test(name);
    if (isReport || name === RESULTS_FILE) rmSync(join(part, name));
  }
  removeEmptyFolders(part, dirname(part));
}

/**
 * Removes what the folder's earlier report would leave behind a new one: the evidence that its results name, and the
 * parts of a qualification, except those among `inputs`. Synchronous, so that no new evidence can come in between.
 */
export function removeStale(folder: string, inputs: string[] = []): void {
  const earlier = storedIn(folder);
  if (!earlier) return;
  try {
    const root = realpathSync(folder);
    removeEvidence(root, earlier);
    const kept = inputs.map((input) => realpathSync(input));
    for (const part of QUALIFICATION_FOLDERS.map((name) => join(root, name))) {
      if (earlier.qualification && !kept.includes(part)) removePart(part);
    }
  } catch (error) {
    throw new InputError(
      `the earlier report in ${folder} cannot be removed: ${messageOf(error)}`,
      "Choose another folder with --report-dir.",
    );
  }
}
