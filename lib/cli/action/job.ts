// What the action tells GitHub: outputs, annotations and the step summary.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { type Annotation, annotationsOf, workflowCommand } from "../../report/github/annotations.js";
import { inRepository } from "../../report/github/locations.js";
import { fenced } from "../../report/markdown.js";
import { readResults } from "../../report/store/stored.js";
import { printable } from "../../report/view/text.js";
import { viewOf } from "../../report/view/view.js";
import type { Ending } from "./invoke.js";
import { findInRepository } from "./project.js";

function append(variable: "GITHUB_OUTPUT" | "GITHUB_STEP_SUMMARY", text: string): void {
  const file = process.env[variable];
  if (file) appendFileSync(file, `${text}\n`);
}

function annotate(annotation: Annotation): void {
  console.log(workflowCommand(annotation));
}

export function setOutput(name: string, value: string | number): void {
  const end = randomUUID();
  append("GITHUB_OUTPUT", `${name}<<${end}\n${value}\n${end}`);
}

/** The command has written its own step summary. */
export async function tellReport(folder: string): Promise<void> {
  annotationsOf(viewOf(await readResults(folder)), findInRepository).forEach(annotate);
}

/** For what no report tells: the output of a command that writes none, or the error that stopped one. */
export function tellEnding({ exitCode, stdout, stderr, error }: Ending): void {
  const title = exitCode === 0 ? "nodeproof" : `nodeproof ended with exit code ${exitCode}`;
  const output = printable(stdout + stderr, 100_000).trim();
  append("GITHUB_STEP_SUMMARY", `# ${exitCode === 0 ? "✅" : "❌"} ${title}\n\n${fenced(output)}\n`);
  if (exitCode === 0) return;
  const message = (error?.message ?? stderr).trim() || output;
  annotate({ level: "error", title, message, location: inRepository(error?.location, findInRepository) });
}
