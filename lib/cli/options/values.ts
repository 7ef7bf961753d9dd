import { statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { hostOf } from "../../providers/kind/image/references.js";
import { normaliseVersion } from "../../providers/kind/image/releases.js";

export function wholeNumber(option: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InputError(`${option} cannot be "${text}"`, `Give a whole number from ${least} to ${most}.`);
}

/** Sets the pace of this process by the options of its command. */
export function setPace({ timeoutScale: text = "1", inspect }: { timeoutScale?: string; inspect?: boolean }): void {
  const timeoutScale = Number(text);
  if (!(timeoutScale >= 0.01 && timeoutScale <= 100))
    throw new InputError(`--timeout-scale cannot be "${text}"`, "Give a number from 0.01 to 100, such as 2.5.");
  pace.settings = { timeoutScale, isDebugging: inspect };
}

export function oneOf<Choice extends string>(option: string, text: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((each) => each === text);
  if (choice) return choice;
  throw new InputError(`${option} cannot be "${text}"`, `Give one of ${choices.join(", ")}.`);
}

/** An empty pattern, as an unset CI input gives, is no pattern. */
export function patterns(option: string, texts: string[] = []): RegExp[] {
  try {
    return texts.filter(Boolean).map((text) => new RegExp(text));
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

/** Reads HOST[:PORT][/PATH]. The engine takes a first part with no dot or port for a user's name on Docker Hub. */
export function registryOf(text: string): string {
  const registry = text
    .trim()
    .replace(/^https?:\/\//, "")
    .replace(/\/+$/, "");
  const isWellFormed = /^([a-z\d][a-z\d.-]*|\[[\da-f:]+\])(:\d+)?(\/[^/]+)*$/i.test(registry);
  if (isWellFormed && /^[^/]+(\/[a-z\d]+([._-]+[a-z\d]+)*)*$/.test(registry) && hostOf(`${registry}/image`))
    return registry;
  throw new InputError(
    `--image-registry cannot be "${text}"`,
    "Give HOST[/PATH], where the host has a dot or a port and the path is in lower case, such as mirror.example.com:5000/hub.",
  );
}

export function existingFile(what: string, path: string): string {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isFile()) return resolve(path);
  throw new InputError(`${what} ${path} ${found ? "is not a file" : "does not exist"}`, "Give the path of a file.");
}

/** The flag for a name as commander gives it: imageSource is --image-source. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}
