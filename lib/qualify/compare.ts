import { effectOf, type Finding, type Qualification } from "../model/qualification.js";
import type { Surface, Target } from "../model/results.js";
import { uniteSurfaces } from "../model/surface.js";
import { KubernetesVersion } from "../model/version.js";
import { stableSurface } from "../spec/surface-stable.js";
import { type Acceptance, applyAcceptances } from "./accept.js";
import { cgroupDoubt, doubt, doubtsAbout } from "./doubts.js";
import { compareOutcomes } from "./outcomes.js";
import { pairTargets } from "./pairs.js";
import { casesOf, type Side, targetsOf } from "./side.js";
import { compareSurfaces } from "./surfaces.js";

export interface Rules {
  acceptances: Acceptance[];
  /** Whether a spec that became unstable is a regression. */
  strict: boolean;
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
  return [{ kind: "remark", name: `${to - from} minors apart`, detail }];
}

function comparePair(baseline: Side, candidate: Side, [before, after]: [Target, Target], strict: boolean): Finding[] {
  const outcomes = compareOutcomes(casesOf(baseline, before), casesOf(candidate, after), strict);
  const [was, is] = [surfaceOf(baseline, before), surfaceOf(candidate, after)];
  if (!was || !is) return [...outcomes, doubt(`${was ? "candidate" : "baseline"} surface`, "was not recorded")];
  const changes = compareSurfaces(was, is);
  return [...outcomes, ...changes, ...(changes.some(({ kind }) => kind === "loss") ? leapRemark(before, after) : [])];
}

/** Compares outcomes and surfaces, and gives the verdict. */
export function compareSides(baseline: Side, candidate: Side, { acceptances, strict }: Rules): Qualification {
  const { pairs, onlyBaseline, onlyCandidate } = pairTargets(targetsOf(baseline), targetsOf(candidate));
  const cgroups = cgroupDoubt(baseline, candidate);
  const differences = pairs.flatMap((pair) =>
    comparePair(baseline, candidate, pair, strict).map((finding) =>
      pairs.length > 1 ? { ...finding, detail: `${pair[0].id} to ${pair[1].id}: ${finding.detail}` } : finding,
    ),
  );
  const findings = applyAcceptances(
    [
      ...(cgroups ? [cgroups] : []),
      ...(pairs.length === 0 ? [doubt("kubelets", "there are no two to compare")] : []),
      ...doubtsAbout(
        "baseline",
        baseline,
        pairs.flatMap(([target]) => casesOf(baseline, target)),
      ),
      ...doubtsAbout(
        "candidate",
        candidate,
        pairs.flatMap(([, target]) => casesOf(candidate, target)),
      ),
      ...onlyCandidate.map(({ id }) => doubt(`candidate ${id}`, "has no baseline to be compared with")),
      ...onlyBaseline.map(({ id }): Finding => ({
        kind: "remark",
        name: `baseline ${id}`,
        detail: "has no candidate, and is left out",
      })),
      ...differences,
    ],
    acceptances,
  );
  const effects = new Set(findings.map(effectOf));
  const rejected = effects.has("rejects") && !cgroups;
  const summarise = ({ label, runs }: Side): Qualification["baseline"] => ({ label, runs: runs.map(({ id }) => id) });
  return {
    verdict: rejected ? "rejected" : effects.has("undecides") ? "inconclusive" : "qualified",
    baseline: summarise(baseline),
    candidate: summarise(candidate),
    findings,
  };
}
