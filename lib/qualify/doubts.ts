import { groupBy } from "../base/objects.js";
import type { Finding } from "../model/qualification.js";
import type { CaseResult } from "../model/results.js";
import { describeRun } from "../report/shards.js";
import { oneLine } from "../report/text.js";
import type { Side } from "./side.js";

export function doubt(name: string, detail: string): Finding {
  return { kind: "doubt", name, detail };
}

/** What keeps one side's results from being a whole answer. `cases` are those of its kubelets that are compared. */
export function doubtsAbout(role: "baseline" | "candidate", { runs, gaps }: Side, cases: CaseResult[]): Finding[] {
  const cutShort = runs.filter(({ finishedAt, interruptedBy }) => !finishedAt || interruptedBy);
  const errors = groupBy(
    cases.filter(({ outcome }) => outcome === "error"),
    ({ problem }) => problem?.message ?? "",
  );
  const specs = cases.filter(({ kind, skippedFor }) => kind === "spec" && skippedFor !== "version");
  const noneRan = specs.length > 0 && specs.every(({ outcome }) => outcome === "skipped");
  const stopped = specs.some(({ skippedFor }) => skippedFor === "stopped");
  return [
    ...(runs.length === 0 ? [doubt(`${role} run`, "did not take place")] : []),
    ...gaps.map((gap) => doubt(`${role} shards`, gap)),
    ...cutShort.map((run) =>
      doubt(
        `${role} run`,
        `${describeRun(run)} was ${run.interruptedBy ? "interrupted" : "killed, or is still going"}`,
      ),
    ),
    ...[...errors].map(([message, [first, ...others]]) =>
      doubt(
        `${role} error`,
        `${first?.title}${others.length > 0 ? ` and ${others.length} more` : ""}: ${oneLine(message, 300)}`,
      ),
    ),
    ...(noneRan ? [doubt(`${role} specs`, "none of them ran")] : []),
    ...(stopped && !noneRan && cutShort.length === 0
      ? [doubt(`${role} specs`, "the run stopped before all of them ran")]
      : []),
  ];
}

/** Much of what a kubelet does and exposes follows the cgroup version, so no difference across two is its own. */
export function cgroupDoubt(baseline: Side, candidate: Side): Finding | undefined {
  const versions = ({ runs }: Side): string =>
    [...new Set(runs.flatMap(({ host }) => (host ? `v${host.cgroupVersion}` : [])))].sort().join(" and ");
  const [before, after] = [versions(baseline), versions(candidate)];
  if (!before || !after || before === after) return undefined;
  return doubt(
    "cgroup version",
    `the baseline ran on cgroup ${before} and the candidate on ${after}, which may explain any difference`,
  );
}
