import { InputError } from "../../base/errors.js";
import { readResults } from "../../report/store/stored.js";

/** The ids of the specs that failed or erred in a report folder, by target. */
export async function readFailed(folder: string): Promise<{ failed: Map<string, Set<string>>; versions: string[] }> {
  const failed = new Map<string, Set<string>>();
  const versions = new Set<string>();
  for (const { cases, existingCluster } of (await readResults(folder)).runs) {
    for (const { kind, outcome, id, title, target } of cases) {
      if (kind !== "spec" || (outcome !== "failed" && outcome !== "error")) continue;
      const declaredId = / \(repeat \d+\)$/.test(title) ? id.replace(/-\d+$/, "") : id;
      failed.set(target, (failed.get(target) ?? new Set<string>()).add(declaredId));
      if (!existingCluster) versions.add(target);
    }
  }
  if (failed.size === 0)
    throw new InputError(`no spec failed in ${folder}`, "Leave --failed out, or name another folder.");
  return { failed, versions: [...versions] };
}
