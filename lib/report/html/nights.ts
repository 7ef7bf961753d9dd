import { groupBy } from "../../base/objects.js";
import type { Entry, History, Standing } from "../view/entry.js";
import { entriesIn } from "../nights/history.js";
import { newsOf } from "../nights/news.js";
import { daysBetween, type Night } from "../nights/nights.js";
import { trendOf } from "../nights/trend.js";
import { duration } from "../view/text.js";
import { outcomeName, type View } from "../view/view.js";
import { type Content, html, type Markup, section, table } from "./markup.js";
import { SIGNS } from "./outcome.js";
import { extent, linear } from "./scale.js";

const TONES: Record<Standing["kind"], string> = {
  failing: "failed",
  flaky: "flaky",
  "known-bug": "known-bug",
  fixed: "passed",
};

function square({ index, when, result: { outcome, seconds } }: Entry): Markup {
  const title = [when, outcomeName(outcome), outcome !== "skipped" && duration(seconds)].filter(Boolean).join(", ");
  return html`<button class="${outcome}" data-case="${index}" tabindex="-1" title="${title}">
    ${SIGNS[outcome]}
  </button>`;
}

/** A square for each result, oldest first, and a hollow one for each day, or stretch of days, without any. */
export function strip(entries: Entry[], nights: Night[]): Markup {
  const days = [...new Set(nights.map(({ day }) => day))];
  const own = groupBy(entries, ({ night }) => night.day);
  const hollow = (when: string): Markup => html`<i title="${when}, not run"></i>`;
  const squares = days.map((day, index) => {
    const gap = index > 0 && daysBetween(days[index - 1]!, day);
    return [gap && hollow(gap), own.get(day)?.map(square) ?? hollow(day)];
  });
  return html`<span class="strip">${squares}</span>`;
}

export function standingLabel({ kind, label, detail }: Standing): Markup {
  return html`<small class="standing ${TONES[kind]}" title="${detail}">${label}</small>`;
}

/** How long the spec took on each night. The scale begins at zero, so that noise looks small. */
export function trendLine(history: History): Content {
  const trend = trendOf(history);
  if (!trend) return undefined;
  const { seconds, change, text } = trend;
  const [x, y] = [linear(0, seconds.length - 1, 1, 59), linear(0, extent(seconds)[1], 15, 1)];
  return html`<small class="trend ${change}">
    <svg viewBox="0 0 60 16" role="img" aria-label="Durations: ${seconds.map(duration).join(", ")}">
      <polyline points="${seconds.map((value, index) => html`${x(index)},${y(value)} `)}" />
    </svg>
    ${text}
  </small>`;
}

export function nights(view: View): Content {
  const news = newsOf(view);
  if (!news) return undefined;
  const rows = news.rows.map((history) => {
    const entries = entriesIn(history);
    const telling = entries.findLast(({ result }) => ["failed", "flaky", "known-bug"].includes(result.outcome));
    return [
      html`<button class="link" data-case="${telling?.index}">${history.title}</button>`,
      history.kubelet,
      [standingLabel(history.standing), html`<small>${history.standing.detail}</small>`],
      [strip(entries, view.nights), trendLine(history)],
    ];
  });
  return section("nights", news.title, [
    html`<p>${news.summary}</p>`,
    rows.length > 0 && table(["Spec", "Kubelet", "Standing", "Results, oldest first"], rows),
  ]);
}
