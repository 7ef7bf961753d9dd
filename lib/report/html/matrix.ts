import { groupBy } from "../../base/objects.js";
import { type Column, columnFinder } from "../view/columns.js";
import { outcomeName } from "../view/outcomes.js";
import type { State } from "../view/states.js";
import { countEach, countsOf, wordCount } from "../view/tally.js";
import { duration, oneLine, plural } from "../view/text.js";
import { skipReason, type View } from "../view/view.js";
import { resultAddress, specAddress } from "./address.js";
import { bugLink, withBugLinks } from "./bug-links.js";
import { filters } from "./filters.js";
import { type Content, html, type Markup, section } from "./markup.js";
import { standingLabel, stripper, trendLine } from "./nights.js";
import { labelTags, SIGNS } from "./outcome.js";
import type { Row } from "./rows.js";

/** A longer table begins with its suites folded, and so is an overview. */
const MOST_UNFOLDED_ROWS = 60;
const MAX_REASONS = 2;
const TITLE_PIXELS = 360;

function columnPixels({ histories, columns }: View): number {
  if (columns.length === 1) return 340;
  return histories.length > 0 ? 236 : columns.length > 3 ? 164 : 230;
}

/** The least width in which the columns fit side by side. In less, a row's results stand under its title. */
export function matrixPixels(view: View): number {
  return TITLE_PIXELS + view.columns.length * columnPixels(view);
}

function pill({ outcome, entry }: State, label: string): Markup {
  return html`<a class="pill ${outcome}" href="${resultAddress(entry)}" tabindex="-1">${SIGNS[outcome]} ${label}</a>`;
}

/** How many nodes of a kind had each outcome. */
function nodeCounts(states: State[]): Markup[] {
  return countEach(states).map(([outcome, count]) =>
    pill(
      states.find((state) => state.outcome === outcome)!,
      `${outcomeName(outcome)} on ${count}`,
    ),
  );
}

function reasonsOf({ states }: Row): Markup[] {
  const reasons = new Map<string, Content>();
  for (const { result } of states.map(({ entry }) => entry)) {
    const { outcome, knownBug } = result;
    if (outcome === "skipped") reasons.set(skipReason(result), withBugLinks(oneLine(skipReason(result), 300)));
    else if (knownBug) reasons.set(knownBug.link, [oneLine(knownBug.summary, 300), " ", bugLink(knownBug.link)]);
  }
  return [...reasons.values()].slice(0, MAX_REASONS).map((reason) => html`<small class="reason">${reason}</small>`);
}

/** Every spec by every kubelet, under a line with the counts of its suite. */
export function matrix(view: View, rows: Row[]): Markup {
  const { columns, results } = view;
  const [columnOf, strip] = [columnFinder(columns), stripper(view)];

  function cells(states: State[], fill: (own: State[], column: Column) => Content): Markup[] {
    const byColumn = groupBy(states, ({ entry }) => columnOf(entry).name);
    return columns.map((column) => {
      const own = byColumn.get(column.name);
      if (!own) return html`<td></td>`;
      return html`<td${columns.length > 1 && html` data-label="${column.name}"`}>${fill(own, column)}</td>`;
    });
  }

  function resultsOf(states: State[], { kubelets }: Column): Content {
    if (kubelets.length > 1) return nodeCounts(states);
    return states.map((state) => {
      const { history, result } = state.entry;
      if (history)
        return [strip(state.entries), history.standing && standingLabel(history.standing), trendLine(history)];
      if (state.entries.length > 1) return strip(state.entries);
      return pill(state, state.outcome === "passed" ? duration(result.seconds) : outcomeName(state.outcome));
    });
  }

  function row(own: Row): Markup {
    const { id, suite, title, labels, states } = own;
    const claim = title.startsWith(`${suite} `) ? title.slice(suite.length + 1) : title;
    const link = html`<a class="claim" href="${specAddress(id)}" tabindex="-1">${claim}</a>`;
    return html`<tr>
      <th scope="row">${link}${labelTags(labels)}${reasonsOf(own)}</th>
      ${cells(states, resultsOf)}
    </tr>`;
  }

  const counts = (states: State[]): Content =>
    countsOf(states).map((count) => html`<span class="pill ${count[0]}">${wordCount(results, count)}</span>`);
  const isFolded = rows.length > MOST_UNFOLDED_ROWS;
  const bodies = [...groupBy(rows, ({ suite }) => suite)].map(([suite, own]) => {
    const states = own.flatMap((each) => each.states);
    return html`<tbody data-suite="${suite}" class="${isFolded && "folded"}">
      <tr class="suite">
        <th scope="rowgroup">
          <button aria-expanded="${String(!isFolded)}" tabindex="-1">${suite}</button>
          <small>${plural(own.length, own[0]!.kind)}</small>
        </th>
        ${cells(states, counts)}
      </tr>
      ${own.map(row)}
    </tbody>`;
  });
  return section(
    "specs",
    "Specs",
    html`${filters(view, rows)}
      <table
        id="matrix"
        class="${view.histories.length > 0 && "strips"}"
        data-keys
        style="--columns: ${columns.length}; --column: ${columnPixels(view)}px"
      >
        <thead>
          <tr>
            <th scope="col">Spec</th>
            ${columns.map(({ name }) => html`<th scope="col">${name}</th>`)}
          </tr>
        </thead>
        ${bodies}
      </table>
      <p><small>Arrow keys move in the table. Enter unfolds a suite, or opens a result.</small></p>`,
  );
}
