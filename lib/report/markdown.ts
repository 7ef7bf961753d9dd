import { groupBy } from "../base/objects.js";
import type { Qualification } from "../model/qualification.js";
import {
  differenceRow,
  DIFFERENCES_HEAD,
  DIFFERENCES_TITLE,
  findingDetail,
  findingGroups,
  NO_DIFFERENCE,
} from "./view/findings.js";
import { newsOf, placeOf } from "./nights/news.js";
import { describeProblem, problemOf, quoteClues } from "./view/problem.js";
import { oneLine, printable } from "./view/text.js";
import type { Entry } from "./view/entry.js";
import { byCause, countName, countsLine, outcomeName, OUTCOMES, type View, whyTolerated } from "./view/view.js";

export const MARKDOWN_MARK = "<!-- Written by nodeproof -->";

// GitHub drops a step summary of more than 1 MiB.
const MAX_BYTES = 900_000;
const MAX_FAILURES = 30;
const MAX_ROWS = 100;
const SIGNS = { ok: "✅", wrong: "❌", "no-answer": "⚠️" };

/** Escapes all that Markdown, HTML or GitHub's automatic links could take for syntax. */
function text(raw: string): string {
  return oneLine(raw, 400).replace(/[\\`*_[\]<>&|~#!$@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= )/gi, "\\$&");
}

export function fenced(content: string): string {
  const fence = "`".repeat(Math.max(2, ...(content.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}text\n${content}\n${fence}`;
}

function more(total: number, shown: number): string[] {
  return total > shown ? [`And ${total - shown} more: see index.html.`] : [];
}

function table(head: string[], rows: (string | number)[][]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: (string | number)[]): string => `| ${cells.map((cell) => text(String(cell))).join(" | ")} |`;
  const lines = [line(head), `|${" --- |".repeat(head.length)}`, ...rows.slice(0, MAX_ROWS).map(line)];
  return [lines.join("\n"), ...more(rows.length, MAX_ROWS)];
}

function section(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

function failure(group: Entry[]): string[] {
  const entry = group[0]!;
  const { result } = entry;
  const problem = problemOf(result);
  const lines = [
    ...(problem ? [describeProblem(problem, 1500)] : []),
    ...quoteClues(result, 3, 500),
    ...(result.knownBug ? [`known bug: ${oneLine(result.knownBug.link)}`] : []),
    ...(result.artifacts ?? []).slice(0, 12).map((path) => `evidence: ${oneLine(path)}`),
    ...(result.rerun ? [`rerun:    ${printable(result.rerun, 2000)}`] : []),
  ];
  return [
    `### ${text(result.title)}${group.length > 1 ? `, and ${group.length - 1} more with the same cause` : ""} (${outcomeName(result.outcome)} on ${text(placeOf(entry))})`,
    fenced(lines.join("\n")),
  ];
}

function findings(qualification: Qualification): string[] {
  return findingGroups(qualification).flatMap(({ title, findings }) =>
    section(
      `${title} (${findings.length})`,
      table(
        ["What", "Detail"],
        findings.map((finding) => [finding.name, findingDetail(finding)]),
      ),
    ),
  );
}

function differences({ differences }: Qualification): string[] {
  if (!differences) return [];
  const blocks = table(DIFFERENCES_HEAD, differences.map(differenceRow));
  return section(DIFFERENCES_TITLE, blocks.length > 0 ? blocks : [NO_DIFFERENCE]);
}

function countsTable(view: View): string[] {
  const { entries, columns } = view;
  const checks = groupBy(
    entries.filter(({ result }) => result.kind !== "step"),
    ({ column }) => column,
  );
  const outcomes = OUTCOMES.filter((it) => it !== "warning" || view.counts.some(([counted]) => counted === it));
  const row = (column: string): number[] =>
    outcomes.map((outcome) => (checks.get(column) ?? []).filter(({ result }) => result.outcome === outcome).length);
  return table(
    ["Kubelet", ...outcomes.map((outcome) => countName(view, outcome))],
    columns.map((column) => [column, ...row(column)]),
  );
}

function nights(view: View): string[] {
  const news = newsOf(view);
  if (!news) return [];
  const rows = news.rows.map(({ title, kubelet, standing }) => [title, kubelet, standing.label, standing.detail]);
  return section(news.title, [text(news.summary), ...table(["Spec", "Kubelet", "Standing", "Detail"], rows)]);
}

export function renderMarkdown(view: View): string {
  const { tolerated, skips, notices, results } = view;
  const failures = byCause(view.failures);
  const toleratedRows = tolerated.map(({ result, column, when }) => [
    result.title,
    when ? `${column}, ${when}` : column,
    result.knownBug ? `${result.knownBug.summary} (${result.knownBug.link})` : whyTolerated(result),
  ]);
  const skipRows = skips.map(({ column, count, reason }) => [column, count, reason]);
  const blocks = [
    MARKDOWN_MARK,
    `# ${SIGNS[view.verdict]} nodeproof: ${view.headline}`,
    `${text(view.reason)} Specs: ${countsLine(view)}.`,
    ...notices
      .slice(0, MAX_ROWS)
      .map((notice) => `> ${notice.level === "warning" ? "**Warning:** " : ""}${text(notice.text)}`),
    ...countsTable(view),
    ...table(
      ["Kubelet", "Ran on"],
      view.software.map(({ column, text }) => [column, text]),
    ),
    ...(results.qualification ? [...findings(results.qualification), ...differences(results.qualification)] : []),
    ...nights(view),
    ...section("Failures", [
      ...failures.slice(0, MAX_FAILURES).flatMap(failure),
      ...more(failures.length, MAX_FAILURES),
    ]),
    ...section("Known bugs, flaky specs and warnings", table(["Spec", "Kubelet", "Why"], toleratedRows)),
    ...section("Skipped", table(["Kubelet", "Specs", "Reason"], skipRows)),
  ];
  let bytes = 0;
  const fitting = blocks.filter((block) => (bytes += Buffer.byteLength(block) + 2) < MAX_BYTES);
  return `${[...fitting, ...(fitting.length < blocks.length ? ["The rest is in index.html."] : [])].join("\n\n")}\n`;
}
