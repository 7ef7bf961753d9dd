import type { Load, Plot, Problem, TimelineEvent, WaitRecord } from "../../model/results.js";
import { placeOf } from "../nights/news.js";
import { isInsideFolder } from "../store/evidence.js";
import { problemOf } from "../view/problem.js";
import { duration, printable } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { resultLink } from "./address.js";
import { bugLink, withBugLinks } from "./bug-links.js";
import { cpuPlot } from "./cpu-plot.js";
import { type Content, html, type Markup } from "./markup.js";
import { badge, labelTags } from "./outcome.js";
import { measurePlots } from "./rounds-plot.js";
import { signalPlot } from "./signal-plot.js";

const MAX_SIGHTINGS = 40;

export function plot(data: Plot): Markup {
  return data.kind === "signal" ? signalPlot(data) : cpuPlot(data);
}

function problem({ message, expected, actual }: Problem): Markup {
  const side = (label: string, text: string | undefined): Content =>
    text !== undefined &&
    html`<div class="${label.toLowerCase()}">
      <h4>${label}</h4>
      <pre>${text}</pre>
    </div>`;
  const sides = [side("Expected", expected), side("Seen", actual)].filter(Boolean);
  return html`<pre class="message">${withBugLinks(printable(message))}</pre>
    ${sides.length > 0 && html`<div class="sides">${sides}</div>`}`;
}

function wait({ what, seconds, met, history }: WaitRecord): Markup {
  const left = history.length - MAX_SIGHTINGS;
  const rows = history.map(
    ({ afterSeconds, saw }) =>
      html`<tr>
        <td class="number">${duration(afterSeconds)}</td>
        <td><code>${printable(saw, 1000)}</code></td>
      </tr>`,
  );
  if (left > 0)
    rows.splice(
      MAX_SIGHTINGS / 2,
      left,
      html`<tr>
        <td></td>
        <td>${left} more in results.json</td>
      </tr>`,
    );
  const line = html`<b class="${met ? "passed" : "failed"}">${met ? "met" : "not met"}</b> ${what}
    <small>${duration(seconds)}</small>`;
  if (rows.length === 0) return html`<p class="wait">${line}</p>`;
  return html`<details class="wait" ${!met && "open"}>
    <summary>${line}</summary>
    <table class="bare">
      ${rows}
    </table>
  </details>`;
}

function eventTable(events: TimelineEvent[]): Markup {
  const rows = events.map(
    ({ at, witness, text }) =>
      html`<tr class="by-${witness}">
        <td class="number">${at.toFixed(1)} s</td>
        <td>${witness}</td>
        <td>${printable(text, 1000)}</td>
      </tr>`,
  );
  return html`<table class="bare events">
    ${rows}
  </table>`;
}

function describeLoad({ isStarved, lag, longestStallSeconds, runQueue, cpuPressure }: Load): Markup {
  const percent = (part: number): string => `${Math.round(100 * part)}%`;
  const figures = [
    `a process that was ready to run waited for ${percent(lag)} of the time`,
    `the longest stall was ${duration(longestStallSeconds)}`,
    `${runQueue.toFixed(1)} tasks were ready for each CPU`,
    ...(cpuPressure === undefined ? [] : [`CPU pressure was ${percent(cpuPressure)}`]),
  ];
  return html`<p class="note">The node was ${isStarved ? "starved" : "not starved"}: ${figures.join("; ")}.</p>`;
}

/** A stored result is not trusted to name a harmless address: only files of the report and web pages are linked. */
function evidenceLink(path: string): Markup {
  if (!isInsideFolder(path)) return html`<span>${path}</span>`;
  const parts = printable(path).split("/");
  return html`<a href="./${parts.map(encodeURIComponent).join("/")}" title="${path}">${parts.at(-1) || path}</a>`;
}

/** All that is known of one result. */
export function caseCard(entry: Entry): Markup {
  const { result } = entry;
  const { abridgedFrom } = entry.run;
  const {
    outcome,
    knownBug,
    knownBugEntry,
    rerun,
    waits = [],
    plots = [],
    notes = [],
    artifacts = [],
    earlierAttempts = [],
    starvedAttempts = [],
    load,
    clues = [],
    timeline,
  } = result;
  const cause = problemOf(result);
  const part = (title: string, items: Content[]): Content =>
    items.length > 0 &&
    html`<h4>${title}</h4>
      ${items}`;
  const facts = [placeOf(entry), result.lane, outcome !== "skipped" && duration(result.seconds)]
    .filter(Boolean)
    .join(" · ");
  return html`<article class="card ${outcome}">
    <header>
      ${badge(outcome)}
      <h3>${resultLink(entry)}${labelTags(result.labels)}</h3>
      <small>${facts}</small>
    </header>
    ${knownBug && html`<p>${knownBug.summary} ${bugLink(knownBug.link)}</p>`} ${cause && problem(cause)}
    ${clues.map(
      ({ source, text }) =>
        html`<figure class="clue">
          <figcaption>${source}</figcaption>
          <pre>${text}</pre>
        </figure>`,
    )}
    ${part("Timeline", timeline ? [eventTable(timeline)] : [])}
    ${plots.length > 0 && html`<div class="plots">${plots.map(plot)}</div>`} ${measurePlots(result.measures ?? [])}
    ${part("Waits", waits.map(wait))}
    ${part(
      "Notes",
      notes.map((note) => html`<p class="note">${withBugLinks(printable(note))}</p>`),
    )}
    ${part(
      "Earlier attempts",
      earlierAttempts.filter((attempt) => attempt.problem !== cause).map((attempt) => problem(attempt.problem)),
    )}
    ${part("Load", load ? [describeLoad(load)] : [])}
    ${part(
      "Attempts on a starved node, which do not count",
      starvedAttempts.map(
        (attempt) => html`${attempt.problem && problem(attempt.problem)}${describeLoad(attempt.load)}`,
      ),
    )}
    ${
      artifacts.length > 0 &&
      html`<h4>Evidence</h4>
        <p class="files">${artifacts.map(evidenceLink)}</p>`
    }
    ${
      rerun &&
      html`<h4>Run it again</h4>
        <div class="command"><code>${rerun}</code><button data-copy>Copy</button></div>`
    }
    ${
      knownBugEntry &&
      html`<h4>If you expect this, add it to a file for --known-bugs</h4>
        <div class="command"><code>${knownBugEntry}</code><button data-copy>Copy</button></div>`
    }
    ${
      abridgedFrom !== undefined &&
      !result.startedAt &&
      html`<p><small>The report in ${abridgedFrom} has all of this result.</small></p>`
    }
    ${
      cause?.stack &&
      html`<details class="stack">
        <summary>Stack</summary>
        <pre>${cause.stack}</pre>
      </details>`
    }
  </article>`;
}
