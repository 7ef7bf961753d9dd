import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, messageOf } from "../base/errors.js";
import { normaliseVersion } from "../image/releases.js";

export function wholeNumber(option: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InputError(`${option} cannot be "${text}"`, `Give a whole number from ${least} to ${most}.`);
}

export function timeoutScaleOf(text = "1"): number {
  if (Number(text) >= 0.01 && Number(text) <= 100) return Number(text);
  throw new InputError(`--timeout-scale cannot be "${text}"`, "Give a number from 0.01 to 100, such as 2.5.");
}

export function oneOf<Choice extends string>(option: string, text: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((each) => each === text);
  if (choice) return choice;
  throw new InputError(`${option} cannot be "${text}"`, `Give one of ${choices.join(", ")}.`);
}

/** An empty pattern, as an unset CI input gives, is no pattern. */
export function pattern(option: string, text: string | undefined): RegExp | undefined {
  try {
    return text ? new RegExp(text) : undefined;
  } catch (error) {
    throw new InputError(
      `${option}: ${messageOf(error)}`,
      "Write a JavaScript regular expression; a backslash makes ( [ * + literal.",
    );
  }
}

export function versionList(text: string | undefined): string[] {
  return [...new Set(text?.split(",").map(normaliseVersion))];
}

export function shardOf(text: string): { index: number; total: number } {
  const [index = 0, total = 0] = /^\d+\/\d+$/.test(text) ? text.split("/").map(Number) : [];
  if (index >= 1 && index <= total && total <= 1000) return { index, total };
  throw new InputError(`--shard cannot be "${text}"`, "Give I/N, with I from 1 to N, such as 2/3.");
}

export function existingFile(what: string, path: string): string {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile()) return resolve(path);
  throw new InputError(`${what} ${path} ${found ? "is not a file" : "does not exist"}`, "Give the path of a file.");
}
