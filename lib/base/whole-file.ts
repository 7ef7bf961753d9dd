// A file is written beside its place and then renamed, so that a full disk or a kill leaves it whole or as it was.
// Each file has one draft, and so may have only one writer at a time.
import { renameSync, writeFileSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

function draftOf(file: string): string {
  return join(dirname(file), `.${basename(file)}.draft`);
}

export function writeDraft(file: string, content: string | Iterable<string>): Promise<void> {
  return writeFile(draftOf(file), content, { flush: true });
}

export function placeDraft(file: string): Promise<void> {
  return rename(draftOf(file), file);
}

export function discardDraft(file: string): Promise<void> {
  return rm(draftOf(file), { force: true }).catch(() => undefined);
}

export async function replaceFile(file: string, content: string | Iterable<string>): Promise<void> {
  try {
    await writeDraft(file, content);
    await placeDraft(file);
  } catch (error) {
    await discardDraft(file);
    throw error;
  }
}

/** For a file that need not outlast a power cut: it does not wait for the disk. */
export function replaceFileSync(file: string, content: string): void {
  writeFileSync(draftOf(file), content);
  renameSync(draftOf(file), file);
}
