// What a search reports: a case for each finding, one for each invariant without any, and one for the search itself.
import { mkdir, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { saveEvidence } from "../../base/evidence-folder.js";
import { shellQuote } from "../../base/text.js";
import { INVARIANTS } from "../../invariants/judge.js";
import { timelineOf } from "../../invariants/timeline.js";
import type { CaseResult, PlannedCase } from "../../model/results.js";
import { describeStep, MOMENTS, type Moment } from "../../model/scenario.js";
import { plural } from "../../report/view/text.js";
import type { RunContext } from "../../runner/context.js";
import { breachCase, invariantCase } from "../../runner/schedule/breaches.js";
import type { BugRules } from "../../runner/schedule/known-bugs.js";
import type { Explorer } from "./explorer.js";
import type { Finding } from "./finding.js";
import { scenarioSettings } from "./lanes.js";
import { specFileOf } from "./spec-file.js";

const SPEC_FILE = "finding.spec.mts";

export function searchCase(target: string): PlannedCase {
  return invariantCase(target, "search", "are tried at the moments that matter");
}

/** A search that met no moment, or that lost many of its scenarios, gives no answer. */
export function searchResult(
  target: string,
  { tally }: Explorer,
  { seed, pairs }: { seed: string; pairs: string[] },
  seconds: number,
): CaseResult {
  const { scenarios, steps, moments, errors } = tally;
  const reachedPairs = pairs.filter((pair) => tally.pairs.has(pair)).length;
  const counts = (Object.keys(MOMENTS) as Moment[]).map((moment) => ({
    moment,
    aimed: 0,
    reached: 0,
    ...moments.get(moment),
  }));
  const notes = [
    `The seed ${seed} gave ${plural(scenarios, "scenario")} with ${plural(steps, "step")}, whose pods ran with ${reachedPairs} of ${plural(pairs.length, "pair")} of features.`,
    ...counts.map(
      ({ moment, aimed, reached }) => `When ${MOMENTS[moment]}: ${reached} of ${plural(aimed, "aimed step")}.`,
    ),
    ...errors.slice(0, 10).map(({ problem }) => `A scenario could not be played: ${problem?.message}`),
  ];
  const isDoubtful = errors.length > tally.plays / 4;
  const message = isDoubtful
    ? `${errors.length} of ${plural(errors.length + tally.plays, "round")} of scenarios could not be played: ${errors[0]?.problem?.message}`
    : !counts.some(({ reached }) => reached > 0) &&
      "no step met the moment that it was aimed at\nFix: Give more --minutes.";
  const artifacts = errors.slice(0, 3).flatMap((error) => error.artifacts ?? []);
  return {
    ...searchCase(target),
    seconds,
    notes,
    artifacts,
    ...(message ? { outcome: "error", problem: { message } } : { outcome: "passed" }),
  };
}

export function unbrokenResults(target: string, { tally, findings }: Explorer): CaseResult[] {
  const broken = new Set([...findings.values()].map(({ best }) => best.breach.invariant));
  return INVARIANTS.filter(({ id }) => !broken.has(id)).map(({ id, title, promise }): CaseResult => {
    const count = tally.judged.get(id);
    const result = { ...invariantCase(target, id, title), seconds: 0 };
    if (!count)
      return {
        ...result,
        outcome: "skipped",
        problem: { message: "no scenario gave the invariant anything to judge" },
      };
    return {
      ...result,
      outcome: "passed",
      notes: [`It held in ${plural(count, "round")} of scenarios. Promised by ${promise}`],
    };
  });
}

function accountOf(finding: Finding): string[] {
  const { best, sightings, frequency, isShrunk } = finding;
  const replays =
    frequency.replays > 0
      ? `showed it in ${frequency.reproduced} of ${plural(frequency.replays, "replay")}`
      : "have not been replayed";
  const shrinking = isShrunk || frequency.reproduced === 0 ? "" : ", and the time for shrinking them ran out";
  return [
    `It was seen ${plural(sightings, "time")}. These steps ${replays}${shrinking}:`,
    ...best.steps.map((step, index) => `  ${index + 1}. ${describeStep(step)}`),
  ];
}

/** Writes a finding's files, and returns its case. */
export async function findingResult(
  context: RunContext,
  finding: Finding,
  where: { target: string; bugs: BugRules },
): Promise<CaseResult> {
  const { options, reportFolder } = context;
  const { steps, breach, history, artifacts = [] } = finding.best;
  const found = breachCase(breach, accountOf(finding), where);
  const path = `artifacts/${where.target}/${found.id.replace("/", "-")}`;
  // The spec holds no secret, and redaction would damage the words that its pods also get as variables.
  await mkdir(join(reportFolder, path), { recursive: true });
  await writeFile(join(reportFolder, path, SPEC_FILE), `${specFileOf(finding, scenarioSettings(options.realTime))}\n`);
  const record = await saveEvidence(
    { reportFolder, path },
    history ? { "history.json": () => JSON.stringify(history) } : {},
  );
  const files = [`${path}/${SPEC_FILE}`, ...record];
  const version = options.image ? [] : ["--kubernetes", where.target];
  const spec = relative(process.cwd(), join(reportFolder, path, SPEC_FILE));
  const isDoubtful = found.outcome === "failed" && breach.isTimed && !finding.isConfirmed;
  // Only replays that did not show it can speak for the kubelet.
  const isOpen = finding.isInvestigated && finding.frequency.replays === 0;
  const doubt = `It rests on a time limit and was seen only once, so a host that stalled may be its cause.${
    isOpen ? " No replay could be played, so there is no answer: run its spec." : ""
  }`;
  return {
    ...found,
    ...(isDoubtful && { outcome: isOpen ? "error" : "warning", notes: [doubt, ...(found.notes ?? [])] }),
    finding: { steps: steps.map(describeStep), ...finding.frequency },
    timeline: history && timelineOf(history, breach),
    artifacts: [...files, ...artifacts],
    rerun: ["npx", "nodeproof", "run", ...version, ...options.rerunArgs, "--spec", spec].map(shellQuote).join(" "),
  };
}
