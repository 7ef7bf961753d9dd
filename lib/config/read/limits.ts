import type { InputError } from "../../base/errors.js";
import { MAX_BYTES, unreadable } from "../../parse/text-file.js";

export const MAX_DEPTH = 32;
export const MAX_VALUES = 20_000;
export const MAX_NODES = 64;
const MAX_CHECKED = 3000;

const SMALLER = "No kind or kubelet config needs that much. Check that this is the right file.";

export function pastLimit(file: string, line: number, what: string): InputError {
  return unreadable(file, line, `${what}, which is the limit`, SMALLER);
}

/** What one file may still expand to, through its aliases and the YAML inside its strings. */
export class Budget {
  private values = MAX_VALUES;
  // A patch is counted as a string and again as its content, and may be repeated for several nodes.
  private characters = 4 * MAX_BYTES;
  private checked = MAX_CHECKED;

  constructor(readonly file: string) {}

  /** Settings are checked against one another and for each node, so they have a lower limit than other values. */
  spendOnChecks({ line, size }: { line: number; size: number }): void {
    this.checked -= size;
    if (this.checked < 0) throw pastLimit(this.file, line, `more than ${MAX_CHECKED} settings, counted for each node`);
  }

  spend(line: number, depth: number, characters: number): void {
    if (depth > MAX_DEPTH) throw pastLimit(this.file, line, `nested more than ${MAX_DEPTH} levels deep`);
    if (--this.values < 0) throw pastLimit(this.file, line, `more than ${MAX_VALUES} values with aliases expanded`);
    this.characters -= characters;
    if (this.characters < 0) throw pastLimit(this.file, line, "more than 4 MiB of text with aliases expanded");
  }
}
