import { groupBy } from "../base/objects.js";
import type { Qualification } from "../model/qualification.js";
import type { Notice } from "../model/results.js";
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
import { clusterLines } from "./view/cluster.js";
import { columnFinder } from "./view/columns.js";
import { outcomeName } from "./view/outcomes.js";
import type { State } from "./view/states.js";
import { countName, countsOf, suitesOf, wordTally } from "./view/tally.js";
import { toleratedOf } from "./view/tolerated.js";
import { byCause, type View } from "./view/view.js";

export const MARKDOWN_MARK = "<!-- Written by nodeproof -->";

// GitHub drops a step summary of more than 1 MiB.
const MAX_BYTES = 900_000;
const MAX_FAILURES = 30;
const MAX_ROWS = 100;
const MAX_NOTICES = 30;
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

type Cell = string | number | { link: string };

function cell(content: Cell): string {
  if (typeof content !== "object") return text(String(content));
  return /^https?:\/\/[\w./#?=%:-]+$/.test(content.link) ? `<${content.link}>` : text(content.link);
}

function table(head: string[], rows: Cell[][]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: Cell[]): string => `| ${cells.map(cell).join(" | ")} |`;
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

function countsTable({ results }: View, head: string, rows: [name: string, states: State[]][]): string[] {
  const outcomes = countsOf(rows.flatMap(([, states]) => states)).map(([outcome]) => outcome);
  return table(
    [head, ...outcomes.map((outcome) => countName(results, outcome))],
    rows.map(([name, states]) => {
      const counts = new Map(countsOf(states));
      return [name, ...outcomes.map((outcome) => counts.get(outcome) ?? "")];
    }),
  );
}

function suites(view: View): string[] {
  const tally = view.tallies.at(-1)!;
  return section(tally.side ? `Suites of the ${tally.side}` : "Suites", countsTable(view, "Suite", suitesOf(tally)));
}

function kubelets(view: View): string[] {
  const { columns, tallies } = view;
  const columnOf = columnFinder(columns);
  const states = groupBy(new Set(tallies.flatMap((tally) => tally.states)), ({ entry }) => columnOf(entry).name);
  const counted = columns.map(({ name }): [string, State[]] => [name, states.get(name) ?? []]);
  const booted = columns.filter(({ software }) => software !== "").map(({ name, software }) => [name, software]);
  return section("Kubelets", [
    ...(states.size > 1 ? countsTable(view, "Kubelet", counted) : []),
    ...table(["Kubelet", "Ran on"], booted),
  ]);
}

function notices(view: View, level: Notice["level"]): string[] {
  const own = view.notices.filter((notice) => notice.level === level);
  const lines = own
    .slice(0, MAX_NOTICES)
    .map((notice) => `> ${level === "warning" ? "**Warning:** " : ""}${text(notice.text)}`);
  return [...lines, ...more(own.length, MAX_NOTICES)];
}

function nights(view: View): string[] {
  const news = newsOf(view);
  if (!news) return [];
  const rows = news.rows.map(({ title, kubelet, standing }) => [title, kubelet, standing.label, standing.detail]);
  return section(news.title, [text(news.summary), ...table(["Spec", "Kubelet", "Standing", "Detail"], rows)]);
}

export function renderMarkdown(view: View): string {
  const { skips, tallies, results } = view;
  const failures = byCause(view.failures);
  const toleratedRows = toleratedOf(view).map(({ title, where, why, entry }) => {
    const { knownBug } = entry.result;
    return [title, where, why, knownBug ? { link: knownBug.link } : ""];
  });
  const skipRows = skips.map(({ column, count, reason }) => [column, count, reason]);
  const blocks = [
    MARKDOWN_MARK,
    `# ${SIGNS[view.verdict]} nodeproof: ${view.headline}`,
    text(view.reason),
    ...tallies.map((tally) => `${tally.side ? `The ${tally.side}` : "Results"}: ${wordTally(results, tally)}.`),
    ...clusterLines(results.runs).slice(0, MAX_NOTICES).map(text),
    ...notices(view, "warning"),
    ...(results.qualification ? [...differences(results.qualification), ...findings(results.qualification)] : []),
    ...nights(view),
    ...section("Failures", [
      ...failures.slice(0, MAX_FAILURES).flatMap(failure),
      ...more(failures.length, MAX_FAILURES),
    ]),
    ...suites(view),
    ...kubelets(view),
    ...section("Known bugs, flaky specs and warnings", table(["Spec", "Kubelet", "Why", "Link"], toleratedRows)),
    ...section("Skipped", table(["Kubelet", "Specs", "Reason"], skipRows)),
    ...section("Notes", notices(view, "info")),
  ];
  let bytes = 0;
  const fitting = blocks.filter((block) => (bytes += Buffer.byteLength(block) + 2) < MAX_BYTES);
  return `${[...fitting, ...(fitting.length < blocks.length ? ["The rest is in index.html."] : [])].join("\n\n")}\n`;
}
