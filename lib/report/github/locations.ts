// Finds the file and line that a problem is about.
import type { CaseResult, Location } from "../../model/results.js";
import { problemOf } from "../view/problem.js";

/** Gives a path as the repository knows it, or undefined if it is not one of the repository's files. */
export type FindFile = (path: string) => string | undefined;

/** The first of the paths that is a file of the repository. */
function firstFound(paths: string[], line: string | undefined, find: FindFile): Location[] {
  const file = paths.map(find).find(Boolean);
  return file ? [{ file, line: Number(line) }] : [];
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** A frame is "at PATH:1:2" or "at NAME (PATH:1:2)". Both may hold brackets, and the path may be, or be from, a URL. */
function inFrame(frame: string, find: FindFile): Location[] {
  const [, text, line] = /^\s*at (?:async )?(.+):(\d+):\d+\)?$/.exec(frame) ?? [];
  if (!text) return [];
  const starts = [0, ...[...text.matchAll(/ \(/g)].map(({ index }) => index + 2)];
  const paths = starts.map((start) => text.slice(start).replace(/^file:\/\//, ""));
  return firstFound([...paths, ...paths.map((path) => decoded(path.replace(/\?.*/, "")))], line, find);
}

export function inRepository(location: Location | undefined, find: FindFile): Location | undefined {
  const file = location && find(location.file);
  return file ? { file, line: location.line } : undefined;
}

/** A setting's line, or the innermost frame of a spec's stack that is in the repository. */
export function locateResult(result: CaseResult, find: FindFile): Location | undefined {
  const { location, stack = "" } = problemOf(result) ?? {};
  if (location) return inRepository(location, find);
  return stack.split("\n").flatMap((frame) => inFrame(frame, find))[0];
}
