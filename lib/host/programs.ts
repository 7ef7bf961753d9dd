import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { homePath } from "../base/paths.js";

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

export function findProgram(name: string): string | undefined {
  return searchPath()
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

export function isLinuxRoot(): boolean {
  return process.platform === "linux" && process.getuid?.() === 0;
}
