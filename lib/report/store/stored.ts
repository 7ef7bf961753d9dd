import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, InputError, messageOf } from "../../base/errors.js";
import { isPlainObject } from "../../base/objects.js";
import { packageVersion } from "../../base/paths.js";
import { FORMAT_VERSION, type Results, resultsSchema, type Run, runSchema } from "../../model/results.js";
import { oneLine } from "../view/text.js";

export const RESULTS_FILE = "results.json";
const CASES_A_PIECE = 500;

export function resultsOf(runs: Run[], rest: Pick<Results, "merge" | "qualification"> = {}): Results {
  return { formatVersion: FORMAT_VERSION, tool: { name: "nodeproof", version: packageVersion() }, runs, ...rest };
}

/** The text of an object, cut within one of its lists, which is empty. */
function around(list: string, frame: object): [before: string, after: string] {
  const [text, start] = [JSON.stringify(frame, undefined, 1), `\n "${list}": [`];
  const gap = text.indexOf(start) + start.length;
  return [text.slice(0, gap), text.slice(gap)];
}

/** The cases come a few at a time, since a fleet has a hundred thousand. */
function* runText({ cases, ...rest }: Run): Generator<string> {
  const [before, after] = around("cases", runSchema.parse({ ...rest, cases: [] }));
  yield before;
  for (let at = 0; at < cases.length; at += CASES_A_PIECE) {
    const piece = { cases: runSchema.shape.cases.parse(cases.slice(at, at + CASES_A_PIECE)) };
    yield (at > 0 ? "," : "") + JSON.stringify(piece, undefined, 1).slice('{\n "cases": ['.length, -"\n ]\n}".length);
  }
  yield (cases.length > 0 ? "\n " : "") + after;
}

/**
 * The text of a results.json, in pieces. Results that could not be read back are a bug of ours, and never replace
 * a sound file.
 */
export function* resultsText({ runs, ...rest }: Results): Generator<string> {
  const [before, after] = around("runs", resultsSchema.parse({ ...rest, runs: [] }));
  yield before;
  for (const [index, run] of runs.entries()) {
    yield index > 0 ? ",\n" : "\n";
    yield* runText(run);
  }
  yield `${after}\n`;
}

/** Reads the text of a results.json, or says whether it is damaged, foreign or newer. */
export function parseResults(text: string, file: string): Results {
  const damaged = (cause: string): InputError =>
    new InputError(`${file} is damaged: ${oneLine(cause, 200)}`, "Fetch the report again, or repeat its run.");
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw damaged(`it is not JSON (${messageOf(error)})`);
  }
  if (!isPlainObject(data) || !isPlainObject(data.tool) || data.tool.name !== "nodeproof") {
    throw new InputError(`${file} was not written by nodeproof`, "Name a report folder of nodeproof.");
  }
  if (typeof data.formatVersion === "number" && data.formatVersion > FORMAT_VERSION) {
    throw new InputError(
      `${file} has format version ${data.formatVersion}, newer than the ${FORMAT_VERSION} that nodeproof ${packageVersion()} reads`,
      "Upgrade nodeproof.",
    );
  }
  const parsed = resultsSchema.safeParse(data);
  if (!parsed.success) throw damaged(`${parsed.error.issues[0]?.path.join(".")}: ${parsed.error.issues[0]?.message}`);
  if (parsed.data.runs.length === 0 && !parsed.data.qualification) throw damaged("it holds no run");
  return parsed.data;
}

export async function readResults(folder: string): Promise<Results> {
  const file = join(folder, RESULTS_FILE);
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    const missing = errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
    throw new InputError(
      missing ? `${folder} is not a report folder: there is no ${file}` : `${file} cannot be read: ${messageOf(error)}`,
      `Name the folder that holds a run's ${RESULTS_FILE}.`,
    );
  });
  return parseResults(text, file);
}
