import { dirname, join } from "node:path";
import { groupBy } from "../../base/objects.js";
import { effectOf, type Qualification } from "../../model/qualification.js";
import { withoutRound } from "../../model/rounds.js";
import { DIFFERENCES_TITLE, findingDetail, findingGroups, NO_DIFFERENCE } from "../view/findings.js";
import { newsOf, placeOf } from "../nights/news.js";
import { clusterLines } from "../view/cluster.js";
import { PASSED } from "../view/headline.js";
import { describeProblem, problemOf, quoteClues } from "../view/problem.js";
import { defuse, OUTCOME_STYLES, type Output, paint } from "./terminal.js";
import { duration, indent, oneLine, plural, printable } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { outcomeName } from "../view/outcomes.js";
import { suitesOf, wordCounts, wordTally } from "../view/tally.js";
import { toleratedOf } from "../view/tolerated.js";
import { byCause, secondsOf, type View } from "../view/view.js";

const MAX_MINOR_FINDINGS = 15;
const MAX_TITLES = 5;
const MAX_CLUES = 10;
const MAX_NEWS = 30;
const MAX_PAST_FAILURES = 10;
const MAX_SUITE_WIDTH = 40;
const VERDICT_STYLES = { ok: "green", wrong: "red", "no-answer": "yellow" } as const;

function andMore(rest: number): string[] {
  return rest > 0 ? [`  and ${rest} more in the report`] : [];
}

function evidenceLines(paths: string[], folder: string): string[] {
  return [...groupBy(paths, dirname)].map(([parent, files]) =>
    files.length === 1
      ? join(folder, files[0]!)
      : `${join(folder, parent)}/ (${files.map((file) => file.slice(file.lastIndexOf("/") + 1)).join(", ")})`,
  );
}

function failureBlock(group: Entry[], folder: string, output: Output): string {
  const { result } = group[0]!;
  const problem = problemOf(result);
  const label = paint(output, OUTCOME_STYLES[result.outcome], outcomeName(result.outcome));
  const titles = group
    .slice(0, group.length > MAX_TITLES ? 1 : undefined)
    .map((entry) => `${label} ${oneLine(`${entry.result.title} [${placeOf(entry)}]`)}`);
  const details = [
    ...(problem ? [describeProblem(problem, 3000)] : []),
    ...quoteClues(result, MAX_CLUES, 3000),
    ...(result.knownBug ? [`known bug: ${oneLine(result.knownBug.link)}`] : []),
    ...evidenceLines(result.artifacts ?? [], folder).map((line) => `evidence: ${oneLine(line)}`),
    ...(result.knownBugEntry ? [`if expected, add to --known-bugs: ${printable(result.knownBugEntry)}`] : []),
    ...(result.rerun ? [`rerun:    ${printable(result.rerun)}`] : []),
  ];
  const others = group.length > titles.length ? [`and ${group.length - titles.length} more with the same cause`] : [];
  return [...titles, ...others, indent(details.join("\n"), "    ")].join("\n");
}

function findingBlocks(qualification: Qualification): string[] {
  // The verdict is printed last, so what decides it comes just before.
  return findingGroups(qualification)
    .reverse()
    .map(({ title, kind, findings }) => {
      const shown = kind === "addition" || kind === "default" ? findings.slice(0, MAX_MINOR_FINDINGS) : findings;
      const lines = shown.map((finding) => `  ${oneLine(`${finding.name}: ${findingDetail(finding)}`)}`);
      return [`${title} (${findings.length})`, ...lines, ...andMore(findings.length - shown.length)].join("\n");
    });
}

function differenceBlocks({ differences }: Qualification): string[] {
  if (!differences) return [];
  const lines = differences.map(
    ({ what, baseline, candidate }) => `  ${oneLine(`${what}: ${baseline} → ${candidate}`)}`,
  );
  return [lines.length > 0 ? [DIFFERENCES_TITLE, ...lines].join("\n") : NO_DIFFERENCE];
}

/** The candidate's last failure of each spec that rejects it. */
function regressionBlocks(
  { entries }: View,
  { findings, candidate }: Qualification,
  folder: string,
  output: Output,
): string[] {
  const specs = new Set(findings.filter((finding) => effectOf(finding) === "rejects").map(({ spec }) => spec));
  const failed = entries.filter(
    ({ run, result }) =>
      candidate.runs.includes(run.id) &&
      specs.has(withoutRound(result).id) &&
      result.outcome !== "passed" &&
      result.outcome !== "skipped",
  );
  return [...groupBy(failed, ({ kubelet, result }) => `${kubelet}\n${withoutRound(result).id}`).values()].map((same) =>
    failureBlock(same.slice(-1), folder, output),
  );
}

function newsLines(view: View): string[] {
  const news = newsOf(view);
  if (!news) return [];
  const lines = news.rows
    .slice(0, MAX_NEWS)
    .map(
      ({ title, kubelet, standing }) => `  ${oneLine(`${standing.label}: ${title} [${kubelet}] (${standing.detail})`)}`,
    );
  return [`${news.title}: ${news.summary}`, ...lines, ...andMore(news.rows.length - lines.length)];
}

function suiteLines({ results, tallies }: View): string[] {
  const tally = tallies.at(-1)!;
  const suites = suitesOf(tally).map(([suite, states]) => [oneLine(suite, 200), wordCounts(results, states)] as const);
  if (suites.length < 2) return [];
  const width = Math.min(MAX_SUITE_WIDTH, Math.max(...suites.map(([suite]) => suite.length)));
  const lines = suites.map(([suite, counts]) => `  ${suite.padEnd(width)}  ${counts}`);
  return [tally.side ? `Suites of the ${tally.side}` : "Suites", ...lines];
}

/** Every failure of the last day, and a few of those before it. */
function failureBlocks({ failures, nights }: View, folder: string, output: Output): string[] {
  const causes = byCause(failures);
  const past = causes.filter(([entry]) => entry!.night.day !== nights.at(-1)?.day);
  const left = new Set(past.slice(MAX_PAST_FAILURES));
  const blocks = causes.filter((group) => !left.has(group)).map((group) => failureBlock(group, folder, output));
  return [
    ...blocks,
    ...(left.size > 0 ? [`${plural(left.size, "more failure")} of earlier nights: see the report`] : []),
  ];
}

function runBlocks(view: View, folder: string, output: Output): string[] {
  const { skips, notices, results } = view;
  // The warnings of verify are its findings, which it has just printed.
  const repeated = results.merge || results.runs[0]?.command !== "verify" ? notices : [];
  return [
    skips.map(({ column, count, reason }) => oneLine(`${plural(count, "spec")} skipped on ${column}: ${reason}`)),
    toleratedOf(view).map(({ title, where, entry: { result } }) =>
      oneLine(`${outcomeName(result.outcome)}: ${title} [${where}] ${result.knownBug?.link ?? ""}`),
    ),
    ...failureBlocks(view, folder, output).map((block) => [block]),
    newsLines(view),
    repeated.filter(({ level }) => level === "warning").map(({ text }) => `warning: ${printable(text)}`),
  ].map((lines) => lines.join("\n"));
}

/** Prints what a reader needs at the end: what went wrong, how to see it again, the verdict and the folder. */
export function printClosing(view: View, folder: string, output: Output): void {
  const { runs, qualification } = view.results;
  const seconds = runs.length === 1 ? secondsOf(runs[0]!) : undefined;
  const time = seconds === undefined ? "" : ` in ${duration(seconds)}`;
  const headline = paint(output, "bold", paint(output, VERDICT_STYLES[view.verdict], `${view.headline}:`));
  // The counts of one night say all that its reason would.
  const isPlain = view.verdict === "wrong" ? view.histories.length === 0 : view.headline === PASSED;
  const reason = isPlain ? "" : ` ${oneLine(view.reason)}`;
  const counts = view.tallies.map(
    (tally) => (tally.side ? `The ${tally.side}: ` : "") + wordTally(view.results, tally),
  );
  const blocks = [
    suiteLines(view).join("\n"),
    ...(qualification
      ? [
          ...regressionBlocks(view, qualification, folder, output),
          ...differenceBlocks(qualification),
          ...findingBlocks(qualification),
        ]
      : runBlocks(view, folder, output)),
    [
      ...clusterLines(runs).map((line) => oneLine(line)),
      ...view.columns.flatMap(({ name, software }) => (software ? oneLine(`Kubelet ${name}: ${software}`) : [])),
      ...(qualification ? counts : []),
    ].join("\n"),
    `${headline} ${qualification ? oneLine(view.reason) : `${counts[0]}${time}.${reason}`}\nReports: ${folder}`,
  ];
  output.write(`\n${defuse(blocks.filter((block) => block !== "").join("\n\n"))}\n`);
}
