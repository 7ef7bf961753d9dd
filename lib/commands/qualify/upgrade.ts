// Judges the runs that had both sides on one cluster. Each of their specs is a comparison in itself.
import { groupBy } from "../../base/objects.js";
import type { Finding, FindingKind } from "../../model/qualification.js";
import type { CaseResult, Run } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import type { SideName, Upgrade } from "../../model/sides.js";
import { KubernetesVersion } from "../../model/version.js";
import { oneLine } from "../../report/view/text.js";
import { restartGroups } from "../../report/view/upgrade.js";
import { breachesIn, isSameBreach } from "./breaches.js";
import { isCatalogued, isKnownOn } from "./catalogued.js";
import { doubt, remark, troublesOf } from "./doubts.js";

/** The runs with both sides, of which a second repeats what failed in the first. Or else why there are none. */
export type BothSides = { runs: Run[] } | { untested: string };

type Judgement = [FindingKind, string];

const SUITE = "Upgrade";

function whyOf({ problem, knownBug }: CaseResult): string {
  return oneLine(problem?.message ?? "no reason was given", 300) + (knownBug ? ` (known bug ${knownBug.link})` : "");
}

function isFailure({ outcome }: CaseResult): boolean {
  return outcome === "failed" || outcome === "known-bug";
}

function isExcused(result: CaseResult, baselineVersion: string): boolean {
  // A bug that the catalogue lacks is one that the user has named.
  return result.outcome === "known-bug" && (isKnownOn(baselineVersion, result) || !isCatalogued(result));
}

function judgeSpec(results: CaseResult[], baselineVersion: string): Judgement | undefined {
  const failures = results.filter(isFailure);
  const last = failures.at(-1);
  const [first] = results;
  if (first?.outcome === "skipped" && first.skippedFor !== "stopped") return ["remark", `was skipped: ${whyOf(first)}`];
  if (!last) return undefined;
  if (failures.every((failure) => isExcused(failure, baselineVersion)))
    return ["failing", `fails for a bug that the baseline has too: ${whyOf(last)}`];
  if (failures.length < results.length) return ["doubt", `failed once, and not again on a new cluster: ${whyOf(last)}`];
  return ["regression", `fails${failures.length > 1 ? " on two clusters" : ""}: ${whyOf(last)}`];
}

function specFindings(cases: CaseResult[], baselineVersion: string): Finding[] {
  const specs = cases.filter(({ kind }) => kind === "spec").map((result) => ({ ...result, ...withoutRound(result) }));
  return [...groupBy(specs, ({ id }) => id)].flatMap(([id, results]): Finding[] => {
    const [kind, detail = ""] = judgeSpec(results, baselineVersion) ?? [];
    return kind ? [{ kind, name: `spec ${results[0]!.title}`, detail, spec: id }] : [];
  });
}

/** A breach that either side shows alone is not of the upgrade, and has been judged there. */
function breachFindings(runs: Run[], alone: CaseResult[], baselineVersion: string): Finding[] {
  const cases = runs.flatMap((run) => run.cases);
  const known = breachesIn(alone);
  const novel = breachesIn(cases).filter((breach) => !known.some((other) => isSameBreach(other, breach)));
  const undrained = new Set(
    upgradeOf({ runs }).acrossMinors ? cases.flatMap(({ id, takeovers }) => (takeovers ? id : [])) : [],
  );

  function judge(same: CaseResult[]): Judgement {
    if (isExcused(same[0]!, baselineVersion)) return ["failing", "is breached by a bug that the baseline has too"];
    if (same.every(({ metBy }) => metBy?.every((id) => undrained.has(id))))
      return ["remark", "is breached between minors, on a node that was not drained"];
    return same.length < runs.length
      ? ["doubt", "is breached across the upgrade on one of two clusters"]
      : ["regression", "is breached across the upgrade"];
  }

  return [...groupBy(novel, ({ id }) => id).values()].map((same) => {
    const breach = same[0]!;
    const [kind, words] = judge(same);
    const name = `invariant ${breach.title.replace(`${breach.suite} `, "")}`;
    return { kind, name, detail: `${words}: ${whyOf(breach)}`, spec: breach.id };
  });
}

/** Every restart, and what else the specs saw that upstream does not promise. */
function remarksOn(upgrade: Upgrade, cases: CaseResult[]): Finding[] {
  const groups = [...restartGroups(upgrade, "candidate"), ...restartGroups(upgrade, "baseline")];
  const notes = cases.flatMap(({ suite, outcome, notes = [] }) =>
    suite === SUITE && outcome === "passed" ? notes : [],
  );
  return [
    ...groups.map(({ step, containers, cause }) =>
      remark(`restarts in the ${step}`, `${cause}: ${containers.join(", ")}`),
    ),
    ...[...new Set(notes)].map((note) => remark("upgrade", oneLine(note))),
  ];
}

/** `alone` are the cases that the sides have by themselves. */
export function upgradeFindings(both: BothSides, alone: CaseResult[]): Finding[] {
  if ("untested" in both) return [];
  const { runs } = both;
  const cases = runs.flatMap((run) => run.cases);
  const baselineVersion = runs[0]?.targets[0]?.sides?.baseline.version ?? "";
  const failedSteps = cases.filter((result) => result.kind === "step" && isFailure(result));
  return [
    ...troublesOf("upgrade", runs, cases),
    ...failedSteps.map((step) => doubt(`step ${step.title}`, `failed with both sides on one cluster: ${whyOf(step)}`)),
    ...specFindings(cases, baselineVersion),
    ...breachFindings(runs, alone, baselineVersion),
    ...remarksOn(upgradeOf(both), cases),
  ];
}

export function upgradeOf(both: BothSides): Upgrade {
  if ("untested" in both) return { runs: [], untested: both.untested };
  const { version, sides } = both.runs[0]?.targets[0] ?? {};
  const minors = [sides?.baseline, sides?.candidate].map(
    (side) => KubernetesVersion.parse(side?.version ?? "")?.series,
  );
  const specs = both.runs.flatMap(({ cases }) =>
    cases.filter(({ kind }) => kind === "spec").map((result) => ({ ...result, ...withoutRound(result) })),
  );
  // Of a spec that ran twice, the time that saw more is told.
  const count = ({ takeovers = [] }: CaseResult): number =>
    takeovers.reduce((sum, { restarts }) => sum + 1 + restarts.length, 0);
  const takeovers = [...groupBy(specs, ({ id }) => id).values()].flatMap(
    (same) => same.reduce((most, result) => (count(result) > count(most) ? result : most)).takeovers ?? [],
  );
  const handedTo = (side: SideName): number =>
    takeovers.reduce((sum, { by, running }) => sum + (by === side ? running : 0), 0);
  const running = handedTo("candidate");
  const whyNone = specs.some((result) => isFailure(result) || result.outcome === "error")
    ? "its specs ended before the candidate had taken over a running pod, and the findings say why"
    : "no spec handed running pods over to the candidate";
  return {
    runs: both.runs.map(({ id }) => id),
    untested: running > 0 ? undefined : whyNone,
    controlPlane: version,
    differIn: sides?.differIn,
    acrossMinors: minors[0] !== minors[1],
    running,
    rolledBack: handedTo("baseline"),
    restarts: takeovers.flatMap(({ by, restarts }) => (by ? restarts.map((restart) => ({ ...restart, to: by })) : [])),
  };
}
