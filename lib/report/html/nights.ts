import { groupBy } from "../../base/objects.js";
import { median } from "../../base/statistics.js";
import type { Entry, History, Standing } from "../view/entry.js";
import { entriesIn } from "../nights/history.js";
import { newsOf, STANDING_NAMES } from "../nights/news.js";
import { daysBetween } from "../nights/nights.js";
import { trendOf } from "../nights/trend.js";
import { duration } from "../view/text.js";
import { outcomeName } from "../view/outcomes.js";
import type { View } from "../view/view.js";
import { filterAddress, resultAddress, resultLink } from "./address.js";
import { type Content, html, type Markup, section, table } from "./markup.js";
import { SIGNS } from "./outcome.js";
import { extent, linear } from "./scale.js";

const TONES: Record<Standing["kind"], string> = {
  failing: "failed",
  flaky: "flaky",
  "known-bug": "known-bug",
  fixed: "passed",
};

// A strip shows the last days, and fewer of them where there are many strips. A result's dialog shows all.
const [LEAST_DAYS, MOST_DAYS] = [3, 14];
const SQUARES_A_PAGE = 20_000;
const MAX_TREND_POINTS = 30;
const MAX_ROWS = 15;

function square(entry: Entry): Markup {
  const { outcome, seconds } = entry.result;
  const title = [entry.when, outcomeName(outcome), outcome !== "skipped" && duration(seconds)]
    .filter(Boolean)
    .join(", ");
  return html`<a class="${outcome}" href="${resultAddress(entry)}" tabindex="-1" title="${title}"
    >${SIGNS[outcome]}</a
  >`;
}

/** Makes strips: a square for each result, oldest first, and a hollow one for each day, or stretch of days, without any. */
export function stripper({ nights, histories }: View): (entries: Entry[]) => Markup {
  const length = Math.max(LEAST_DAYS, Math.min(MOST_DAYS, Math.floor(SQUARES_A_PAGE / histories.length)));
  const days = [...new Set(nights.map(({ day }) => day))].slice(-length);
  const gaps = days.map((day, index) => index > 0 && daysBetween(days[index - 1]!, day));
  const hollow = (when: string): Markup => html`<i title="${when}, not run"></i>`;
  return (entries) => {
    const recent = entries.filter(({ night }) => night.day >= days[0]!).sort((a, b) => a.night.index - b.night.index);
    const shown = recent.slice(-2 * length);
    const own = groupBy(shown, ({ night }) => night.day);
    const from = shown.length < recent.length ? days.indexOf(shown[0]!.night.day) : 0;
    const squares = days.slice(from).map((day, index) => {
      const gap = index > 0 && gaps[from + index];
      return [gap && hollow(gap), own.get(day)?.map(square) ?? hollow(day)];
    });
    const earlier = entries.length - shown.length;
    const more = earlier > 0 && html`<b title="${earlier} earlier: open the spec to see them">…</b>`;
    return html`<span class="strip">${more}${squares}</span>`;
  };
}

export function standingLabel({ kind, label, detail }: Standing): Markup {
  return html`<small class="standing ${TONES[kind]}" title="${detail}">${label}</small>`;
}

/** How long the spec took on each night. The scale begins at zero, so that noise looks small. */
export function trendLine(history: History): Content {
  const trend = trendOf(history);
  if (!trend) return undefined;
  const { change, text } = trend;
  const count = Math.min(MAX_TREND_POINTS, trend.seconds.length);
  const at = (index: number): number => Math.floor((index * trend.seconds.length) / count);
  const seconds = Array.from({ length: count }, (_, index) => median(trend.seconds.slice(at(index), at(index + 1))));
  const [x, y] = [linear(0, seconds.length - 1, 1, 59), linear(0, extent(seconds)[1], 15, 1)];
  return html`<small class="trend ${change}">
    <svg viewBox="0 0 60 16" aria-hidden="true">
      <polyline points="${seconds.map((value, index) => html`${x(index)},${y(value)} `)}" />
    </svg>
    ${text}
  </small>`;
}

export function nights(view: View): Content {
  const news = newsOf(view);
  if (!news) return undefined;
  const strip = stripper(view);
  const rows = news.rows.slice(0, MAX_ROWS).map((history) => {
    const entries = entriesIn(history);
    const telling = entries.findLast(({ result }) => ["failed", "flaky", "known-bug"].includes(result.outcome));
    return [
      resultLink(telling ?? entries.at(-1)!, history.title),
      history.kubelet,
      [standingLabel(history.standing), html`<small>${history.standing.detail}</small>`],
      [strip(entries), trendLine(history)],
    ];
  });
  const rest = [...groupBy(news.rows.slice(MAX_ROWS), ({ standing }) => standing.kind)].map(
    ([standing, own]) =>
      html` <a href="${filterAddress({ standing })}">${own.length} more ${STANDING_NAMES[own[0]!.standing.kind]}</a>`,
  );
  return section("nights", news.title, [
    html`<p>${news.summary}</p>`,
    rows.length > 0 &&
      html`<div data-keys>${table(["Spec", "Kubelet", "Standing", "Results, oldest first"], rows)}</div>`,
    rest.length > 0 && html`<p class="files">${rest}</p>`,
  ]);
}
