// The repository whose workflow uses the action.
import { lstatSync, mkdirSync, realpathSync, rmdirSync, statSync, symlinkSync, unlinkSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { relative, resolve, sep } from "node:path";
import { packageRoot } from "../../base/paths.js";

function hasNodeproof(): boolean {
  try {
    return Boolean(createRequire(resolve("package.json")).resolve("nodeproof/package.json"));
  } catch {
    return lstatSync("node_modules/nodeproof", { throwIfNoEntry: false }) !== undefined;
  }
}

/** Lets the specs of a project that has not installed nodeproof import it. Returns what undoes that. */
export function lendPackage(): () => void {
  if (hasNodeproof()) return () => undefined;
  const made = mkdirSync("node_modules", { recursive: true });
  symlinkSync(packageRoot, "node_modules/nodeproof");
  return () => {
    unlinkSync("node_modules/nodeproof");
    if (made && readdirSync("node_modules").length === 0) rmdirSync("node_modules");
  };
}

/** A file's path from the top of the repository, by which GitHub knows it. The built-in suites are not part of it. */
export function findInRepository(path: string): string | undefined {
  try {
    const file = realpathSync(path);
    const parts = relative(realpathSync(process.env.GITHUB_WORKSPACE || "."), file).split(sep);
    const isForeign =
      parts[0] === ".." || parts.includes("node_modules") || file.startsWith(resolve(packageRoot, "dist") + sep);
    return !isForeign && statSync(file).isFile() ? parts.join("/") : undefined;
  } catch {
    return undefined;
  }
}
