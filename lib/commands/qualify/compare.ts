import { effectOf, type Finding, type Qualification } from "../../model/qualification.js";
import type { Surface, Target } from "../../model/results.js";
import { uniteSurfaces } from "../../model/surface.js";
import { KubernetesVersion } from "../../model/version.js";
import { kubeletName, kubeletVersion } from "../../report/view/kubelet-name.js";
import { testedIn, valuesOf } from "../../report/view/traits.js";
import { stableSurface } from "../../surface/stable.js";
import { type Acceptance, applyAcceptances } from "./accept.js";
import { compareBreaches } from "./breaches.js";
import { costFindings, costsIn } from "./cost/compare.js";
import { differencesBetween } from "./differences.js";
import {
  cgroupDoubt,
  doubt,
  doubtsAbout,
  leftOut,
  mixedBuilds,
  remark,
  sharedRunDoubts,
  unprovenDoubts,
} from "./doubts.js";
import { judgeMarkedPods, upgradeOfMarked } from "./marked-pods.js";
import { compareOutcomes, isUnstable } from "./outcomes.js";
import { type Pair, pairTargets } from "./pairs.js";
import { casesOf, runsOn, type Side, targetsOf } from "./side.js";
import { type BothSides, upgradeFindings, upgradeOf } from "./upgrade.js";
import { compareSurfaces } from "../../surface/compare.js";

export interface Rules {
  acceptances: Acceptance[];
  /** Whether a spec that became unstable is a regression. */
  strict: boolean;
  /** The ids of the baseline's specs that the suites no longer have. */
  retired?: Set<string>;
  both?: BothSides;
}

function surfaceOf({ runs }: Side, { id }: Target): Surface | undefined {
  const surfaces = runs.flatMap(({ targets }) => targets.find((target) => target.id === id)?.surface ?? []);
  return surfaces.length > 0 ? stableSurface(surfaces.reduce(uniteSurfaces)) : undefined;
}

/** A metric can be deprecated in one minor and gone in the next, and neither side of a longer leap shows the mark. */
function leapRemark(before: Target, after: Target): Finding[] {
  const [from, to] = [before, after].map(({ version }) => KubernetesVersion.parse(version)?.minor);
  if (from === undefined || to === undefined || to - from < 2) return [];
  const detail =
    "what was deprecated in a release between the two counts as lost here; accept it, or go one minor at a time";
  return [remark(`${to - from} minors apart`, detail)];
}

function compareSurfacesOf(baseline: Side, candidate: Side, [before, after]: Pair): Finding[] {
  const [was, is] = [surfaceOf(baseline, before), surfaceOf(candidate, after)];
  if (!was || !is) return [doubt(`${was ? "candidate" : "baseline"} surface`, "was not recorded")];
  if (Object.keys({ ...was.metrics, ...was.summary }).length === 0)
    return [doubt("baseline surface", "is empty, so it cannot show a loss")];
  const changes = compareSurfaces(was, is);
  return [...changes, ...(changes.some(({ kind }) => kind === "loss") ? leapRemark(before, after) : [])];
}

function comparePair(baseline: Side, candidate: Side, pair: Pair, { strict, retired = new Set() }: Rules): Finding[] {
  const [before, after] = pair;
  const [was, is] = [casesOf(baseline, before), casesOf(candidate, after)];
  const baselineVersion = kubeletVersion(before);
  const judging = { strict, retired, baselineVersion, isOwnKubelet: after.kubelet !== undefined };
  const outcomes = [...compareOutcomes(was, is, judging), ...compareBreaches(was, is, baselineVersion)];
  const isMixed = valuesOf(testedIn(runsOn(candidate, [after])), "cgroup version").length > 1;
  const hidden =
    isMixed && outcomes.some(({ kind, spec }) => kind !== "regression" && isUnstable(is, spec))
      ? [doubt("candidate hosts", "it ran on both cgroup versions, so an unstable spec may always fail on one of them")]
      : [];
  return [...outcomes, ...hidden, ...compareSurfacesOf(baseline, candidate, pair)];
}

/** Compares outcomes and surfaces, and gives the verdict. */
export function compareSides(baseline: Side, candidate: Side, rules: Rules): Qualification {
  const { acceptances, both } = rules;
  const bothRuns = both && "runs" in both ? both.runs : [];
  const alone = [...baseline.runs, ...candidate.runs].flatMap(({ cases }) => cases);
  const { marked, findings: ofMarked } = judgeMarkedPods(baseline, candidate);
  const cost = costsIn(bothRuns.flatMap(({ cases }) => cases));
  const ofUpgrade = [...(both ? upgradeFindings(both, alone) : []), ...costFindings(cost), ...ofMarked];
  const { pairs, onlyBaseline, onlyCandidate } = pairTargets(targetsOf(baseline), targetsOf(candidate));
  const [before, after] = [[...new Set(pairs.map(([target]) => target))], pairs.map(([, target]) => target)];
  const compared = pairs.map((pair) => {
    const [was, is] = [runsOn(baseline, [pair[0]]), runsOn(candidate, [pair[1]])];
    const prefix = pairs.length > 1 ? `${kubeletName(pair[0])} to ${kubeletName(pair[1])}: ` : "";
    const cgroups = cgroupDoubt(was, is);
    const own = [...(cgroups ? [cgroups] : []), ...comparePair(baseline, candidate, pair, rules)];
    return {
      findings: own.map((finding) => ({ ...finding, detail: prefix + finding.detail })),
      differences: differencesBetween(was, is).map((difference) => ({ ...difference, what: prefix + difference.what })),
      rejects: !cgroups && applyAcceptances(own, acceptances).some((finding) => effectOf(finding) === "rejects"),
    };
  });
  const rejected =
    compared.some(({ rejects }) => rejects) ||
    applyAcceptances(ofUpgrade, acceptances).some((finding) => effectOf(finding) === "rejects");
  const findings = applyAcceptances(
    [
      ...(pairs.length === 0 ? [doubt("kubelets", "there are no two to compare")] : []),
      ...sharedRunDoubts(baseline, candidate),
      ...doubtsAbout("baseline", baseline, before),
      ...doubtsAbout("candidate", candidate, after),
      ...mixedBuilds(runsOn(baseline, before), runsOn(candidate, after), baseline.gaps),
      ...(rejected ? [] : unprovenDoubts(candidate, after, bothRuns)),
      ...onlyCandidate.map(({ id }) => doubt(`candidate ${id}`, "has no baseline to be compared with")),
      ...leftOut(baseline, onlyBaseline, before),
      ...ofUpgrade,
      ...compared.flatMap((pair) => pair.findings),
    ],
    acceptances,
  );
  const isUndecided = findings.some((finding) => effectOf(finding) !== "none");
  const summarise = ({ label, runs }: Side): Qualification["baseline"] => ({ label, runs: runs.map(({ id }) => id) });
  return {
    verdict: rejected ? "rejected" : isUndecided ? "inconclusive" : "qualified",
    baseline: summarise(baseline),
    candidate: summarise({ ...candidate, runs: [...candidate.runs, ...bothRuns] }),
    upgrade: marked.length > 0 ? upgradeOfMarked(marked) : both && upgradeOf(both),
    cost: cost.length > 0 ? cost : undefined,
    differences: pairs.length > 0 ? compared.flatMap((pair) => pair.differences) : undefined,
    findings,
  };
}
