import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, InputError, messageOf } from "../../base/errors.js";
import { isPlainObject } from "../../base/objects.js";
import { packageVersion } from "../../base/paths.js";
import { FORMAT_VERSION, type Results, resultsSchema, type Run, runSchema } from "../../model/results.js";
import { oneLine } from "../view/text.js";

export const RESULTS_FILE = "results.json";

export function resultsOf(runs: Run[], rest: Pick<Results, "merge" | "qualification"> = {}): Results {
  return { formatVersion: FORMAT_VERSION, tool: { name: "nodeproof", version: packageVersion() }, runs, ...rest };
}

/**
 * The text of a results.json, a run at a time. Results that could not be read back are a bug of ours, and never replace
 * a sound file.
 */
export function* resultsText({ runs, ...rest }: Results): Generator<string> {
  const frame = JSON.stringify(resultsSchema.parse({ ...rest, runs: [] }), undefined, 1);
  const gap = frame.indexOf('\n "runs": []') + '\n "runs": ['.length;
  yield frame.slice(0, gap);
  for (const [index, run] of runs.entries())
    yield (index > 0 ? ",\n" : "\n") + JSON.stringify(runSchema.parse(run), undefined, 1);
  yield `${frame.slice(gap)}\n`;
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
