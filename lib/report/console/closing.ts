import { dirname, join } from "node:path";
import { groupBy } from "../../base/objects.js";
import { effectOf, type Qualification } from "../../model/qualification.js";
import { withoutRound } from "../../model/rounds.js";
import { DIFFERENCES_TITLE, findingDetail, findingGroups, NO_DIFFERENCE } from "../view/findings.js";
import { newsOf, placeOf } from "../nights/news.js";
import { PASSED } from "../view/headline.js";
import { describeProblem, problemOf, quoteClues } from "../view/problem.js";
import { defuse, OUTCOME_STYLES, type Output, paint } from "./terminal.js";
import { duration, indent, oneLine, plural, printable } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { byCause, countsLine, outcomeName, secondsOf, type View } from "../view/view.js";

const MAX_MINOR_FINDINGS = 15;
const MAX_TITLES = 5;
const MAX_CLUES = 10;
const VERDICT_STYLES = { ok: "green", wrong: "red", "no-answer": "yellow" } as const;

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
      const rest = findings.length - shown.length;
      return [
        `${title} (${findings.length})`,
        ...lines,
        ...(rest > 0 ? [`  and ${rest} more in the report`] : []),
      ].join("\n");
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
  return [...groupBy(failed, ({ column, result }) => `${column}\n${withoutRound(result).id}`).values()].map((same) =>
    failureBlock(same.slice(-1), folder, output),
  );
}

function newsLines(view: View): string[] {
  const news = newsOf(view);
  if (!news) return [];
  const lines = news.rows.map(
    ({ title, kubelet, standing }) => `  ${oneLine(`${standing.label}: ${title} [${kubelet}] (${standing.detail})`)}`,
  );
  return [`${news.title}: ${news.summary}`, ...lines];
}

function runBlocks(view: View, folder: string, output: Output): string[] {
  const { skips, tolerated, failures, notices, results } = view;
  // The warnings of verify are its findings, which it has just printed.
  const repeated = results.merge || results.runs[0]?.command !== "verify" ? notices : [];
  return [
    skips.map(({ column, count, reason }) => oneLine(`${plural(count, "spec")} skipped on ${column}: ${reason}`)),
    tolerated.map(({ result, column, when }) =>
      oneLine(
        `${outcomeName(result.outcome)}: ${result.title} [${column}${when ? `, ${when}` : ""}] ${result.knownBug?.link ?? ""}`,
      ),
    ),
    ...byCause(failures).map((group) => [failureBlock(group, folder, output)]),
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
  const reason = view.verdict === "wrong" || view.headline === PASSED ? "" : ` ${oneLine(view.reason)}`;
  const blocks = [
    ...(qualification
      ? [
          ...regressionBlocks(view, qualification, folder, output),
          ...differenceBlocks(qualification),
          ...findingBlocks(qualification),
        ]
      : runBlocks(view, folder, output)),
    view.software.map(({ column, text }) => oneLine(`Kubelet ${column}: ${text}`)).join("\n"),
    `${headline} ${qualification ? oneLine(view.reason) : `${countsLine(view)}${time}.${reason}`}\nReports: ${folder}`,
  ];
  output.write(`\n${defuse(blocks.filter((block) => block !== "").join("\n\n"))}\n`);
}
