import type { Results } from "../../model/results.js";
import type { Verdict } from "../../model/verdict.js";
import { printClosing } from "../console/closing.js";
import { appendStepSummary, writeReports } from "./folder.js";
import { leaveFolder } from "./writer.js";
import type { Output } from "../console/terminal.js";
import { viewOf } from "../view/view.js";

/** Reports finished results in every format, the console included. */
export async function publish(folder: string, results: Results, output: Output = process.stdout): Promise<Verdict> {
  const view = viewOf(results);
  try {
    await writeReports(folder, view);
  } finally {
    leaveFolder(folder);
    printClosing(view, folder, output);
  }
  await appendStepSummary(view);
  return view.verdict;
}
