import { InputError } from "../../base/errors.js";
import { askedFor } from "../../model/asked.js";
import type { CaseResult, Run } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { countsAsFailure, keptOutByCluster } from "../../model/verdict.js";
import { readResults } from "../../report/store/stored.js";
import { BUILT_IN } from "../../runner/schedule/known-bugs-file.js";

export interface Failed {
  /** The ids of the specs to run again, by target. A target on which all went well has none. */
  failed: Map<string, Set<string>>;
  /** The versions on kind, and the nodes of an existing cluster, that have such specs. */
  versions: string[];
  nodes: string[];
}

/** The options by which a run names what it tests, and with what. */
interface TargetNames {
  kubeconfig?: string;
  kubelet?: string;
  image?: string;
  kubernetes?: string;
  spec?: string[];
}

/** The specs that failed, broke an invariant, or gave no answer, as one that was never begun. */
function openSpecs(run: Run, target: string): CaseResult[] {
  const cases = run.cases.filter((result) => result.target === target);
  const failures = cases.filter((result) => countsAsFailure(result, run.strict));
  const blamed = new Set(failures.flatMap(({ id, metBy = [] }) => [id, ...metBy]));
  for (const { id } of keptOutByCluster({ ...run, cases })) blamed.add(id);
  const specs = cases.filter(({ kind, skippedFor }) => kind === "spec" && skippedFor !== "version");
  // A failure of the kubelet that is charged to no spec, such as a restart between two, may be any one's.
  if (failures.some(({ kind, metBy }) => kind !== "spec" && !metBy)) return specs;
  return specs.filter(
    ({ id, outcome, skippedFor }) => blamed.has(id) || outcome === "error" || skippedFor === "stopped",
  );
}

/** A pass on a stock kubelet says nothing of the one that failed, so that is never chosen unasked. */
function assertSameKubelet(folder: string, run: Run, given: TargetNames): void {
  if (given.kubeconfig ?? given.kubelet ?? given.image ?? given.kubernetes) return;
  const option = ["kubeconfig", "kubelet", "image"].find((name) => askedFor(run, name).length > 0);
  if (!option) return;
  throw new InputError(
    `the run in ${folder} had --${option} ${askedFor(run, option).at(-1)}, and this one would test another kubelet`,
    `Give --${option} again, or choose a release with --kubernetes.`,
  );
}

/** What --failed selects from a report folder. */
export async function readFailed(folder: string, given: TargetNames): Promise<Failed> {
  const failed = new Map<string, Set<string>>();
  const [versions, nodes] = [new Set<string>(), new Set<string>()];
  for (const run of (await readResults(folder)).runs) {
    for (const { id } of run.targets) {
      const open = openSpecs(run, id).map((result) => withoutRound(result).id);
      failed.set(id, new Set([...(failed.get(id) ?? []), ...open]));
      if (open.length === 0) continue;
      assertSameKubelet(folder, run, given);
      if (!given.spec && askedFor(run, "spec").some((glob) => glob !== BUILT_IN))
        throw new InputError(`the run in ${folder} had specs of your own`, "Give the --spec that the earlier run had.");
      (run.existingCluster ? nodes : versions).add(id);
    }
  }
  if (versions.size + nodes.size === 0)
    throw new InputError(`no spec failed in ${folder}`, "Leave --failed out, or name another folder.");
  return { failed, versions: [...versions], nodes: [...nodes] };
}
