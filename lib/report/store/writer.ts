// Two commands that wrote one folder at once would replace each other's reports. Each marks the folder while it writes.
import { rmdirSync } from "node:fs";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { identify, isAlive } from "../../base/process.js";

const MARK = /^\.nodeproof-writing-(\d+)-(\d*)$/;
const marks: Set<string> = new Set();

function ownMark(folder: string): string {
  const { pid, started = "" } = identify();
  return join(folder, `.nodeproof-writing-${pid}-${started}`);
}

function remove(mark: string): void {
  marks.delete(mark);
  try {
    rmdirSync(mark);
  } catch {
    // The mark of a process that has ended stands in nobody's way.
  }
}

process.once("exit", () => marks.forEach(remove));

export function leaveFolder(folder: string): void {
  remove(ownMark(folder));
}

/** Marks the folder as this process's, and returns the id of another living process that has done so. */
export async function enterFolder(folder: string): Promise<number | undefined> {
  await mkdir(ownMark(folder), { recursive: true });
  marks.add(ownMark(folder));
  for (const name of await readdir(folder)) {
    const [, pid, started] = MARK.exec(name) ?? [];
    if (!pid || join(folder, name) === ownMark(folder)) continue;
    if (isAlive({ pid: Number(pid), started: started || undefined })) return Number(pid);
    remove(join(folder, name));
  }
  return undefined;
}
