// The report that a folder holds when a new one begins there. It is never destroyed.
import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { chmod, cp, mkdir, mkdtemp, readdir, rename, rmdir } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import type { Results } from "../../model/results.js";
import { JUNIT_FILE } from "../junit.js";
import { isInsideFolder } from "./evidence.js";
import { MARKS } from "./marks.js";
import { parseResults, RESULTS_FILE } from "./stored.js";

/** The folders in which a qualification keeps the reports of the runs that it makes. */
export const QUALIFICATION_PARTS = {
  baseline: ["baseline", "baseline-rounds"],
  candidate: ["candidate", "rerun", "candidate-rounds"],
  both: ["upgrade", "upgrade-rerun"],
};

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

function evidenceOf(root: string, { runs }: Results): string[] {
  const named = new Set(runs.flatMap(({ cases }) => cases).flatMap(({ artifacts = [] }) => artifacts));
  return [...named].filter((path) => {
    const file = join(root, path);
    if (!isInsideFolder(path) || !file.startsWith(join(root, "artifacts") + sep) || !existsSync(file)) return false;
    // A link on the way may lead out of the folder.
    return realpathSync(file) === file && lstatSync(file).isFile();
  });
}

function partsOf(root: string, { qualification }: Results): string[] {
  const isPart = (part: string): boolean =>
    storedIn(part) !== undefined && !holdsOwnReport(part) && realpathSync(part) === part;
  const names = qualification ? Object.values(QUALIFICATION_PARTS).flat() : [];
  return names.filter((name) => isPart(join(root, name)));
}

async function removeEmptyFolders(folder: string, root: string): Promise<void> {
  for (let each = folder; each !== root && (await readdir(each)).length === 0; each = dirname(each)) await rmdir(each);
}

/**
 * Moves the folder's report, with its evidence and parts, into a new folder under earlier/, and returns that. A part
 * that is among `inputs` is copied, because the new report is made from it.
 */
export async function setAside(folder: string, inputs: string[]): Promise<string | undefined> {
  const results = storedIn(folder);
  if (!results) return undefined;
  const root = realpathSync(folder);
  const began = new Date(Date.parse(results.runs.at(-1)?.startedAt ?? "") || Date.now());
  await mkdir(join(folder, "earlier"), { recursive: true });
  const home = await mkdtemp(join(folder, "earlier", `${began.toISOString().slice(0, 19).replaceAll(":", "-")}-`));

  // As open to a later step of the job as the folder itself.
  await chmod(home, lstatSync(root).mode);

  const [evidence, parts] = [evidenceOf(root, results), partsOf(root, results)];
  const kept = parts.filter((name) => inputs.some((input) => realpathSync(input) === join(root, name)));
  const rendered = (await readdir(root)).filter((name) => MARKS.has(name) || JUNIT_FILE.test(name));
  // All that needs space comes before the first move, so that a full disk leaves the report whole where it is.
  for (const parent of new Set(evidence.map(dirname))) await mkdir(join(home, parent), { recursive: true });
  for (const name of kept) await cp(join(root, name), join(home, name), { recursive: true });
  for (const path of [...evidence, ...parts.filter((name) => !kept.includes(name)), ...rendered, RESULTS_FILE])
    await rename(join(root, path), join(home, path));
  for (const parent of evidence.map((path) => dirname(join(root, path))))
    if (existsSync(parent)) await removeEmptyFolders(parent, root);
  return home;
}
