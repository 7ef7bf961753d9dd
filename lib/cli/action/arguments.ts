// Turns the action's `args` input into arguments. No shell sees it, and nothing in it is expanded.
import { existsSync } from "node:fs";
import { globSync, isDynamicPattern } from "tinyglobby";
import { z } from "zod";
import { InputError, messageOf } from "../../base/errors.js";

const PIECE = /'(?<single>[^']*)'|"(?<double>(?:\\.|[^"\\])*)"|(?<space>\s+|\\\r?\n)|\\(?<escaped>.)|(?<open>['"])|./gs;
const listSchema = z.array(z.union([z.string(), z.number(), z.null()]));

/** Quotes group as in a shell. A backslash escapes only a quote or a space, so regular expressions keep theirs. */
function splitWords(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const { 0: piece, groups = {} } of text.matchAll(PIECE)) {
    const { single, double, escaped, space, open } = groups;
    if (open) {
      throw new InputError(
        `args has a ${open} that is never closed`,
        `Close it, or write \\${open} for the sign itself.`,
      );
    }
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    const unescaped = escaped && /['" ]/.test(escaped) ? escaped : piece;
    word =
      (word ?? "") + (single ?? double?.replace(/\\(.)/gs, (pair, sign) => (sign === '"' ? '"' : pair)) ?? unescaped);
  }
  return word === undefined ? words : [...words, word];
}

/** In a list, a null leaves out the option before it, which suits a workflow's optional inputs. */
function readList(text: string): string[] {
  const fix = 'Write a list such as ["run", "--grep", ${{ toJSON(inputs.grep) }}].';
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new InputError(`args begins with [, but is not JSON: ${messageOf(error)}`, fix);
  }
  const list = listSchema.safeParse(data).data;
  if (!list) throw new InputError("the list in args may hold only strings, numbers and null", fix);
  return list.flatMap((item, index) => {
    const isDropped = item === null || (list[index + 1] === null && String(item).startsWith("--"));
    return isDropped ? [] : String(item);
  });
}

/** `report` takes folders, which a shell would have found. A pattern without a match stays, for `report` to refuse. */
function findFolders(pattern: string): string[] {
  if (pattern.startsWith("-") || !isDynamicPattern(pattern) || existsSync(pattern)) return [pattern];
  const folders = globSync(pattern.replace(/\/$/, ""), {
    onlyDirectories: true,
    expandDirectories: false,
    absolute: true,
  });
  return folders.length > 0 ? folders.sort() : [pattern];
}

export function readArguments(input: string): string[] {
  const args = input.trimStart().startsWith("[") ? readList(input) : splitWords(input);
  if (args.length === 0) throw new InputError("args is empty", "Give a command, such as `run --kubernetes 1.34`.");
  if (args[0] === "nodeproof" || args[0] === "npx") {
    throw new InputError(`args begins with ${args[0]}`, "Begin with the command, such as `run`.");
  }
  if (args[0] !== "report") return args;
  return args.flatMap((arg, index) => (args[index - 1] === "--report-dir" ? arg : findFolders(arg)));
}

/** The values that an option is given, as `--name value` or `--name=value`. */
export function valuesOf(args: string[], option: string): string[] {
  return args.flatMap((arg, index) => {
    if (arg === option) return args[index + 1] ?? "";
    return arg.startsWith(`${option}=`) ? arg.slice(option.length + 1) : [];
  });
}
