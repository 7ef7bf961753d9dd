// How a command hands the error that ended it to the action that started it.
import { readFile, writeFile } from "node:fs/promises";
import type { Problem } from "../../model/results.js";

export const ERROR_FILE_VARIABLE = "NODEPROOF_ACTION_ERROR_FILE";

export type LastError = Pick<Problem, "message" | "location">;

/** The error is on the console too, so a file that cannot be written loses only its annotation. */
export async function writeLastError(error: LastError): Promise<void> {
  const file = process.env[ERROR_FILE_VARIABLE];
  if (file) await writeFile(file, JSON.stringify(error)).catch(() => undefined);
}

export async function readLastError(file: string): Promise<LastError | undefined> {
  try {
    return JSON.parse(await readFile(file, "utf8")) as LastError;
  } catch {
    return undefined;
  }
}
