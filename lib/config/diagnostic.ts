import { distance } from "fastest-levenshtein";
import type { Located } from "./read/located.js";

/** Something that is known about the file before any boot. */
export interface Diagnostic {
  /** "fatal" is an error with which kind, kubeadm or the kubelet would not start, so that booting is pointless. */
  severity: "fatal" | "error" | "warning" | "note";
  /** The part of the file that it is about. */
  at: Located;
  /** The line to show, where that is not the part's first. */
  line?: number;
  message: string;
  fix?: string;
  /** The fix for `run`, where that has other options than `verify`. */
  fixInRun?: string;
  /** The nodes whose settings it is about. By default, all that share the place in the file. */
  nodes?: string[];
  /** The value is sound but will not reach the kubelet, which a boot can show. */
  isObstacle?: boolean;
  /** It says that a release lacks a name, which a kubelet of the user's own may have all the same. */
  isUnknownName?: boolean;
}

const SEVERITIES = ["note", "warning", "error", "fatal"];

export function lineOf({ line, at }: Diagnostic): number {
  return line ?? at.line;
}

/** For a part of the file that nothing will read, and which therefore stops no boot. */
export function unread(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.map((diagnostic) =>
    diagnostic.severity === "fatal" ? { ...diagnostic, severity: "error" } : diagnostic,
  );
}

/** In the order of the file. What several nodes share is said once, at its gravest. */
export function distinct(diagnostics: Diagnostic[]): Diagnostic[] {
  const rising = diagnostics.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const byText = new Map(rising.map((diagnostic) => [`${lineOf(diagnostic)} ${diagnostic.message}`, diagnostic]));
  return [...byText.values()].sort((a, b) => lineOf(a) - lineOf(b));
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === "fatal" || severity === "error";
}

/** A value on one line, and safe for a terminal. */
export function show(value: unknown): string {
  const text =
    typeof value === "string" && /^[\w./%:=<,-]+$/.test(value) ? value : (JSON.stringify(value) ?? "(unset)");
  return text.length > 200 ? `${text.slice(0, 200)}...` : text;
}

export function showPath(path: string[]): string {
  return path.map(show).join(".");
}

export function listOf(words: string[], conjunction: "and" | "or" = "and"): string {
  return words.length < 2 ? words.join() : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

function bare(name: string): string {
  return name.slice(0, 100).toLowerCase().replace(/[_-]/g, "");
}

/** Counts edits between two names, overlooking case and the marks between words. */
export function editsBetween(a: string, b: string): number {
  return distance(bare(a), bare(b));
}

/** The candidate that was most likely meant, if any is near enough. */
export function nearest(name: string, candidates: string[]): string | undefined {
  let best: string | undefined;
  let fewest = Math.max(1, Math.floor(name.length * 0.4)) + 1;
  for (const candidate of candidates) {
    const edits = editsBetween(name, candidate);
    if (edits < fewest && edits < name.length) [best, fewest] = [candidate, edits];
  }
  const isCutShort = (candidate: string): boolean => name.length >= 6 && candidate.startsWith(name);
  return best ?? candidates.find(isCutShort);
}

/** The fix for a word that is not one of a few. */
export function chooseFrom(word: string, choices: string[]): string {
  const meant = nearest(word, choices);
  return meant ? `Did you mean ${meant}?` : `Use ${listOf(choices, "or")}.`;
}
