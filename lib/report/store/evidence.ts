import { cp, lstat, realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { HostError, messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import type { Run } from "../../model/results.js";
import { plural } from "../view/text.js";

export function isInsideFolder(path: string): boolean {
  return path !== "" && !path.startsWith("/") && !path.split(/[/\\]/).includes("..");
}

/** The same run with its evidence elsewhere. A path with no new place is dropped. */
export function moveEvidence(run: Run, placeOf: (path: string) => string | undefined): Run {
  const cases = run.cases.map((result) =>
    result.artifacts ? { ...result, artifacts: result.artifacts.flatMap((path) => placeOf(path) ?? []) } : result,
  );
  return { ...run, cases };
}

/** Copies a stored run's evidence into another report folder. Nothing outside its own folder is followed. */
export async function copyEvidence(run: Run, from: string, to: string): Promise<Run> {
  const root = (await realpath(from)) + sep;
  const home = `artifacts/run-${shortHash(run.id, 8)}/`;
  const paths = new Set(run.cases.flatMap(({ artifacts = [] }) => artifacts));
  const places = new Map<string, string>();
  for (const path of paths) {
    const source = isInsideFolder(path) ? await realpath(join(root, path)).catch(() => undefined) : undefined;
    if (!source?.startsWith(root)) continue;
    const place = path.startsWith(home) ? path : home + path.replace(/^artifacts\//, "");
    const filter = async (file: string): Promise<boolean> => !(await lstat(file)).isSymbolicLink();
    await cp(source, join(to, place), { recursive: true, filter }).catch((error: unknown) => {
      throw new HostError(`${source} could not be copied to ${to}: ${messageOf(error)}`);
    });
    places.set(path, place);
  }
  const moved = moveEvidence(run, (path) => places.get(path));
  if (places.size === paths.size) return moved;
  const text = `Run ${run.id} lacks ${plural(paths.size - places.size, "evidence file")} that its results name.`;
  return { ...moved, notices: [...moved.notices, { level: "warning", text }] };
}
