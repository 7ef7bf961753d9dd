import { randomBytes } from "node:crypto";
import { appendFile, readdir, readFile, realpath, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { errorCode, HostError, InputError, messageOf } from "../../base/errors.js";
import { discardDraft, placeDraft, replaceFile, writeDraft } from "../../base/whole-file.js";
import { renderHtml } from "../html/page.js";
import { JUNIT_FILE, junitFiles } from "../junit.js";
import { renderMarkdown } from "../markdown.js";
import { setAside } from "./earlier.js";
import { MARKS } from "./marks.js";
import { parseResults, RESULTS_FILE, resultsText } from "./stored.js";
import { enterFolder } from "./writer.js";
import type { View } from "../view/view.js";

const FIX = "Choose another folder with --report-dir.";

/** The folder of --report-dir, else Prow's $ARTIFACTS, else a new one under ./reports. Nothing is created yet. */
export function chooseReportFolder(option: string | undefined): string {
  if (option === "") throw new InputError("--report-dir is empty", "Name a folder, or leave the option out.");
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  return resolve(option ?? (process.env.ARTIFACTS || join("reports", `${time}-${randomBytes(2).toString("hex")}`)));
}

async function existingText(file: string): Promise<string | undefined> {
  try {
    return await readFile(file, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw new InputError(`${file} is in the way of the report: ${messageOf(error)}`, FIX);
  }
}

/** A stored report is never replaced by one made from it. */
export async function refuseAsOutput(input: string, output: string): Promise<void> {
  if ((await realpath(input)) === (await realpath(output).catch(() => undefined))) {
    throw new InputError(`${input} is an input, and would be overwritten by the new report`, FIX);
  }
}

/** An error that is not the system's is a bug in rendering, and no advice about space helps with it. */
function unwritten(folder: string, cause: unknown): unknown {
  if (errorCode(cause) === undefined) return cause;
  return new HostError(
    `the reports in ${folder} could not be written: ${messageOf(cause)}`,
    "Free some space, or choose another folder with --report-dir.",
  );
}

/** Creates the folder, and proves that it can be written and that only reports of ours will be replaced. */
export async function prepareFolder(folder: string): Promise<void> {
  const other = await enterFolder(folder).catch((error: unknown) => {
    if (errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT") throw unwritten(folder, error);
    throw new InputError(`the report folder ${folder} cannot be written: ${messageOf(error)}`, FIX);
  });
  if (other) throw new InputError(`another nodeproof (process ${other}) is writing its report to ${folder}`, FIX);
  await refuseForeignReports(folder);
}

export async function refuseForeignReports(folder: string): Promise<void> {
  const stored = await existingText(join(folder, RESULTS_FILE));
  try {
    if (stored !== undefined) parseResults(stored, join(folder, RESULTS_FILE));
  } catch (error) {
    throw new InputError(
      `${messageOf(error)}, so it is not overwritten`,
      "Move it away, or choose another folder with --report-dir.",
    );
  }
  for (const [name, mark] of MARKS) {
    if ((await existingText(join(folder, name)))?.includes(mark) === false) {
      throw new InputError(`${join(folder, name)} was not written by nodeproof, so it is not overwritten`, FIX);
    }
  }
}

/** One at a time, so that only one is in memory. */
function* filesOf(view: View): Generator<[name: string, content: string | Iterable<string>]> {
  yield [RESULTS_FILE, resultsText(view.results)];
  yield* junitFiles(view.results);
  yield ["summary.md", renderMarkdown(view)];
  yield ["index.html", renderHtml(view)];
}

/**
 * Writes a command's first reports. An earlier report is set aside, but only once the new one is whole on the disk.
 * Returns the words that say where it went. `inputs` are the stored reports that the new one is made from.
 */
export async function beginReports(folder: string, view: View, inputs: string[] = []): Promise<string | undefined> {
  const names: string[] = [];
  try {
    for (const [name, content] of filesOf(view)) {
      names.push(name);
      await writeDraft(join(folder, name), content);
    }
    const home = await setAside(folder, inputs);
    for (const name of names) await placeDraft(join(folder, name));
    return home && `the earlier report in this folder is kept in ${home}`;
  } catch (error) {
    for (const name of names) await discardDraft(join(folder, name));
    throw unwritten(folder, error);
  }
}

/** Renders every report from the results and replaces each file atomically. One that fails does not stop the others. */
export async function writeReports(folder: string, view: View): Promise<void> {
  const errors: unknown[] = [];
  const note = (error: unknown): [] => (errors.push(error), []);
  const stale = new Set((await readdir(folder).catch(note)).filter((name) => JUNIT_FILE.test(name)));
  for (const [name, content] of filesOf(view)) {
    stale.delete(name);
    await replaceFile(join(folder, name), content).catch(note);
  }
  for (const name of stale) await rm(join(folder, name), { force: true }).catch(note);
  if (errors.length > 0) throw unwritten(folder, errors[0]);
}

/** Adds the summary to the page of a GitHub Actions job, when this is one. */
export async function appendStepSummary(view: View): Promise<void> {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (!file) return;
  await appendFile(file, `${renderMarkdown(view)}\n`).catch((error: unknown) => {
    throw new HostError(`$GITHUB_STEP_SUMMARY could not be written: ${messageOf(error)}`, "Correct it, or unset it.");
  });
}
