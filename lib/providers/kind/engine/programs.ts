import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { homePath } from "../../../base/paths.js";

/** The user's PATH, then the system's administrative folders, then the tools that nodeproof installed. */
export function searchPath(): string {
  return [process.env.PATH, "/usr/sbin", "/sbin", homePath("bin")].filter(Boolean).join(delimiter);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Every program of this name, in the order of the search path. */
export function findPrograms(name: string): string[] {
  return [...new Set(searchPath().split(delimiter))].map((folder) => join(folder, name)).filter(isExecutable);
}

export function findProgram(name: string): string | undefined {
  return findPrograms(name)[0];
}

export function isLinuxRoot(): boolean {
  return process.platform === "linux" && process.getuid?.() === 0;
}
