import { effectOf, type Qualification } from "../../model/qualification.js";
import type { Location } from "../../model/results.js";
import { withoutRound } from "../../model/rounds.js";
import { entriesIn } from "../nights/history.js";
import { placeOf } from "../nights/news.js";
import { findingDetail } from "../view/findings.js";
import { describeProblem, problemOf, quoteClues } from "../view/problem.js";
import { oneLine, printable } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { outcomeName } from "../view/outcomes.js";
import { byCause, type View } from "../view/view.js";
import { type FindFile, inRepository, locateResult } from "./locations.js";

// GitHub shows ten of each level for a step, and adds an error of its own for the exit code.
const MOST = { error: 9, warning: 10 };

export interface Annotation {
  level: "error" | "warning" | "notice";
  title: string;
  message: string;
  location?: Location;
}

/** The workflow command that makes GitHub show an annotation. It is one line, whatever the texts hold. */
export function workflowCommand({ level, title, message, location }: Annotation): string {
  const properties = Object.entries({ ...location, title: oneLine(title, 200) })
    .map(([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
    .join(",");
  return `::${level} ${properties}::${printable(message, 4000).replace(/[%\r\n]/g, encodeURIComponent)}`;
}

function ofResults([entry, ...others]: Entry[], level: Annotation["level"], find: FindFile): Annotation {
  const { result } = entry!;
  const problem = problemOf(result);
  const lines = [
    problem ? describeProblem(problem, 800) : outcomeName(result.outcome),
    ...(others.length > 0 ? [`and ${others.length} more with the same cause`] : []),
    ...quoteClues(result, 1, 400),
    ...(result.rerun ? [`rerun: ${result.rerun}`] : []),
  ];
  const title = `${outcomeName(result.outcome)}: ${result.title} [${placeOf(entry!)}]`;
  return { level, title, message: lines.join("\n"), location: locateResult(result, find) };
}

/** Whether the spec passed on a later night. */
function isPast({ history, night }: Entry): boolean {
  const later = history ? entriesIn(history).filter((entry) => entry.night.index > night.index) : [];
  return later.some(({ result }) => result.outcome === "passed");
}

function ofRuns({ failures, tolerated, notices }: View, find: FindFile): Annotation[] {
  const doubtful = tolerated.filter(({ result }) => result.outcome !== "known-bug");
  const warnings = notices
    .filter(({ level }) => level === "warning")
    .map(({ text, location }): Annotation => ({
      level: "warning",
      title: "nodeproof",
      message: text,
      location: inRepository(location, find),
    }));
  return [
    ...byCause(failures).map((group) => ofResults(group, group.every(isPast) ? "warning" : "error", find)),
    ...doubtful.map((entry) => ofResults([entry], "warning", find)),
    ...warnings,
  ];
}

/** What decides the verdict. The failures of the baseline do not. */
function ofFindings({ entries }: View, { findings, candidate }: Qualification, find: FindFile): Annotation[] {
  return findings
    .filter((finding) => effectOf(finding) !== "none")
    .map((finding) => {
      const failure = entries.findLast(
        ({ run, result }) =>
          candidate.runs.includes(run.id) && withoutRound(result).id === finding.spec && result.outcome === "failed",
      );
      const location = failure && locateResult(failure.result, find);
      return { level: "error", title: `${finding.kind}: ${finding.name}`, message: findingDetail(finding), location };
    });
}

/** As many annotations as GitHub shows, those with a line first. A report that is not green always has an error. */
export function annotationsOf(view: View, find: FindFile): Annotation[] {
  const { qualification } = view.results;
  const all = qualification ? ofFindings(view, qualification, find) : ofRuns(view, find);
  if (view.verdict !== "ok" && !all.some(({ level }) => level === "error")) {
    all.push({ level: "error", title: `nodeproof: ${view.headline}`, message: view.reason });
  }
  all.sort((a, b) => Number(!a.location) - Number(!b.location));
  const shown = Object.entries(MOST).flatMap(([level, most]) =>
    all.filter((one) => one.level === level).slice(0, most),
  );
  const message = `${all.length - shown.length} more did not fit among the annotations. The report has them all.`;
  return shown.length < all.length ? [...shown, { level: "notice", title: "nodeproof", message }] : shown;
}
