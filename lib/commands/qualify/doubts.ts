import { groupBy } from "../../base/objects.js";
import { askedFor } from "../../model/asked.js";
import type { Finding } from "../../model/qualification.js";
import type { CaseResult, Run, Target } from "../../model/results.js";
import {
  applicableSpecs,
  areAllSkipped,
  keptOutByCluster,
  untestedNodes,
  untestedTargets,
} from "../../model/verdict.js";
import { buildDifferences, buildGaps } from "../../report/view/builds.js";
import { kubeletName } from "../../report/view/kubelet-name.js";
import { describeRun } from "../../report/store/shards.js";
import { oneLine, plural } from "../../report/view/text.js";
import { testedIn, valuesOf } from "../../report/view/traits.js";
import { newestFirst, poolOf } from "./pairs.js";
import { casesOf, runsOn, type Side, targetsOf } from "./side.js";

export function doubt(name: string, detail: string): Finding {
  return { kind: "doubt", name, detail };
}

export function remark(name: string, detail: string): Finding {
  return { kind: "remark", name, detail };
}

function isCutShort({ finishedAt, interruptedBy }: Run): boolean {
  return !finishedAt || interruptedBy !== undefined;
}

/** The runs that were cut short, and the errors among these cases of them. */
export function troublesOf(role: string, runs: Run[], cases: CaseResult[]): Finding[] {
  const errors = groupBy(
    cases.filter(({ outcome }) => outcome === "error"),
    ({ problem }) => problem?.message ?? "",
  );
  return [
    ...(runs.length === 0 ? [doubt(`${role} run`, "did not take place")] : []),
    ...runs
      .filter(isCutShort)
      .map((run) =>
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
  ];
}

/** What keeps one side's results from being a whole answer. `targets` are those of its kubelets that are compared. */
export function doubtsAbout(role: "baseline" | "candidate", side: Side, targets: Target[]): Finding[] {
  const { runs, gaps } = side;
  const cases = targets.flatMap((target) => casesOf(side, target));
  // An earlier night of the baseline still shows how it behaved. The candidate must have answered when last asked.
  const unanswered = new Set(role === "candidate" ? untestedTargets(runs).map(({ id }) => id) : []);
  const untested = targets.filter(
    (target) => unanswered.has(target.id) || areAllSkipped(applicableSpecs(casesOf(side, target))),
  );
  const keptOut = runs.flatMap(keptOutByCluster).filter(({ target }) => targets.some(({ id }) => id === target));
  const stopped = cases.some(({ skippedFor }) => skippedFor === "stopped");
  return [
    ...gaps.map((gap) => doubt(`${role} shards`, gap)),
    ...troublesOf(role, runs, cases),
    ...untested.map((target) => doubt(`${role} specs`, `none of them ran on ${kubeletName(target)}`)),
    ...untestedNodes(runs).map((name) => doubt(`${role} ${name}`, "was named with --nodes, and nothing ran on it")),
    ...(keptOut.length > 0
      ? [
          doubt(
            `${role} specs`,
            `the cluster kept ${plural(keptOut.length, "spec")} from running, without --allow-skips`,
          ),
        ]
      : []),
    ...(stopped && untested.length === 0 && !runs.some(isCutShort)
      ? [doubt(`${role} specs`, "the run stopped before all of them ran")]
      : []),
  ];
}

/** Much of what a kubelet does and exposes follows the cgroup version, so no difference across two is its own. */
export function cgroupDoubt(baseline: Run[], candidate: Run[]): Finding | undefined {
  const [before, after] = [baseline, candidate].map((runs) => valuesOf(testedIn(runs), "cgroup version").join(" and "));
  if (!before || !after || before === after) return undefined;
  return doubt(
    "cgroup version",
    `the baseline ran on cgroup ${before} and the candidate on ${after}, which may explain any difference`,
  );
}

/** A run agrees with itself, whatever the kubelet did. */
export function sharedRunDoubts(baseline: Side, candidate: Side): Finding[] {
  return candidate.runs
    .filter(({ id }) => baseline.runs.some((run) => run.id === id))
    .map((run) => doubt("both sides", `${describeRun(run)} is on both sides, so it is compared with itself`));
}

/** One build's pass would hide another's failure, and its metrics the other's loss. A baseline may span builds. */
export function mixedBuilds(baseline: Run[], candidate: Run[], statedGaps: string[]): Finding[] {
  const gaps = buildGaps(baseline);
  return [
    ...gaps.filter((gap) => !statedGaps.includes(gap)).map((gap) => doubt("baseline shards", gap)),
    ...(gaps.length > 0 ? [] : buildDifferences(baseline)).map((text) =>
      remark("baseline builds", `it merges different builds: ${text}`),
    ),
    ...buildDifferences(candidate).map((text) => doubt("candidate builds", `it merges different builds: ${text}`)),
  ];
}

/** A node that was asked for, or that stood for a pool which the candidate lacks, may be one that an upgrade broke. */
function isMissed(baseline: Side, target: Target, compared: Target[]): boolean {
  const isAsked = runsOn(baseline, [target]).some((run) => askedFor(run, "nodes").length > 0);
  return target.node !== undefined && (isAsked || !compared.some((other) => poolOf(other) === poolOf(target)));
}

/** An older kubelet may be left behind. The newest is what the candidate is meant to replace. */
export function leftOut(baseline: Side, unpaired: Target[], compared: Target[]): Finding[] {
  const selected = targetsOf(baseline).filter((target) =>
    casesOf(baseline, target).some(({ kind }) => kind === "spec"),
  );
  const [newest] = selected.sort(newestFirst);
  const isCompared = selected.some(
    ({ id, version }) => version === newest?.version && !unpaired.some((one) => one.id === id),
  );
  return unpaired.map((target) => {
    const { id, version } = target;
    if (version === newest?.version && !isCompared)
      return doubt(`baseline ${id}`, "is the baseline's newest kubelet, and has no candidate to be compared with");
    return isMissed(baseline, target, compared)
      ? doubt(`node ${id}`, "was tested in the baseline, and neither it nor a successor in the candidate")
      : remark(`baseline ${id}`, "has no candidate, and is left out");
  });
}

/** Failures and skips that are alike on both sides show nothing to work. */
export function unprovenDoubts(candidate: Side, targets: Target[], withBothSides: Run[]): Finding[] {
  const hasPassed = ({ outcome }: CaseResult): boolean => outcome === "passed" || outcome === "flaky";
  const specsOf = (target: Target): CaseResult[] => applicableSpecs(casesOf(candidate, target));
  const due = targets.filter((target) => specsOf(target).length > 0);
  const ofBoth = applicableSpecs(withBothSides.flatMap(({ cases }) => cases));
  if (due.length === 0 && ofBoth.length > 0)
    return ofBoth.some(hasPassed) ? [] : [doubt("upgrade specs", "none of them passed")];
  if (due.length === 0)
    return targets.length > 0 ? [doubt("candidate specs", "none of them applies, so none passed")] : [];
  return due
    .filter((target) => !specsOf(target).some(hasPassed) && !areAllSkipped(specsOf(target)))
    .map((target) => doubt("candidate specs", `none of them passed on ${kubeletName(target)}`));
}
