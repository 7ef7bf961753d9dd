import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

function findPackageRoot(folder: string): string {
  return existsSync(join(folder, "package.json")) ? folder : findPackageRoot(dirname(folder));
}

export const packageRoot: string = findPackageRoot(dirname(fileURLToPath(import.meta.url)));

export function packageVersion(): string {
  return (JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")) as { version: string }).version;
}

export function fixturePath(...parts: string[]): string {
  return join(packageRoot, "fixtures", ...parts);
}

/** A path in the folder that holds nodeproof's tools, images and cluster records. */
export function homePath(...parts: string[]): string {
  const { NODEPROOF_HOME, XDG_CACHE_HOME } = process.env;
  return resolve(NODEPROOF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "nodeproof"), ...parts);
}
