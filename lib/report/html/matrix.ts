import { groupBy } from "../../base/objects.js";
import { withoutRound } from "../../model/rounds.js";
import type { Entry } from "../view/entry.js";
import { entriesIn } from "../nights/history.js";
import { duration } from "../view/text.js";
import { outcomeName, OUTCOMES, type View } from "../view/view.js";
import { html, type Markup, section } from "./markup.js";
import { standingLabel, strip, trendLine } from "./nights.js";
import { badge, labelTags, SIGNS } from "./outcome.js";

function lone({ index, result: { outcome, seconds } }: Entry): Markup {
  return html`<button class="${outcome}" data-case="${index}" tabindex="-1" title="${outcomeName(outcome)}">
    ${SIGNS[outcome]} ${outcome === "passed" ? duration(seconds) : outcomeName(outcome)}
  </button>`;
}

function cell(view: View, entries: Entry[] = []): Markup {
  const strips = [...new Set(entries.map(({ history }) => history))].map((history) => {
    const own = entries.filter((entry) => entry.history === history);
    if (!history) return own.length === 1 ? lone(own[0]!) : strip(own, view.nights);
    // A history may run through several versions. It is summed up in the column of its last.
    const isLast = own.includes(entriesIn(history).at(-1)!);
    const { standing } = history;
    return [strip(own, view.nights), isLast && [standing && standingLabel(standing), trendLine(history)]];
  });
  return html`<td>${strips}</td>`;
}

function row(entries: Entry[], view: View): Markup {
  const { result } = entries.at(-1)!;
  const [{ suite }, { title }] = [result, withoutRound(result)];
  const cells = groupBy(entries, ({ column }) => column);
  const claim = title.startsWith(`${suite} `) ? title.slice(suite.length + 1) : title;
  return html`<tr>
    <th scope="row">${claim}${labelTags(result.labels)}</th>
    ${view.columns.map((column) => cell(view, cells.get(column)))}
  </tr>`;
}

/** Every spec by every kubelet, with the harness's own steps last. */
export function matrix(view: View): Markup {
  const { entries, columns, histories } = view;
  const isWide = histories.length > 0 || columns.some(({ length }) => length > 30);
  const stepsLast = entries.toSorted((a, b) => Number(a.result.kind === "step") - Number(b.result.kind === "step"));
  const suites = groupBy(stepsLast, ({ result }) => result.suite);
  const bodies = [...suites].map(([suite, own]) => {
    const rows = [...groupBy(own, ({ result }) => withoutRound(result).id).values()].map((same) => row(same, view));
    return html`<tbody data-suite="${suite}">
      <tr class="suite">
        <th scope="rowgroup" colspan="${columns.length + 1}">${suite}</th>
      </tr>
      ${rows}
    </tbody>`;
  });
  const toggles = OUTCOMES.filter((outcome) => entries.some(({ result }) => result.outcome === outcome)).map(
    (outcome) => html`<label><input type="checkbox" name="outcome" value="${outcome}" />${badge(outcome)}</label>`,
  );
  const differing = html`<label><input type="checkbox" name="differing" />differs between columns</label>`;
  return section(
    "specs",
    "Specs",
    html`<form id="filters" role="search">
        <input
          type="search"
          name="words"
          placeholder="Search titles and labels (press /)"
          aria-label="Search titles and labels"
        />
        <select name="suite" aria-label="Suite">
          <option value="">All suites</option>
          ${[...suites.keys()].map((suite) => html`<option value="${suite}">${suite}</option>`)}
        </select>
        ${toggles}${columns.length > 1 && differing}<output name="shown"></output>
      </form>
      <div class="scroll">
        <table id="matrix" style="--columns: ${columns.length}; --column: ${isWide ? 240 : 124}px">
          <thead>
            <tr>
              <th scope="col">Spec</th>
              ${columns.map((column) => html`<th scope="col">${column}</th>`)}
            </tr>
          </thead>
          ${bodies}
        </table>
      </div>
      <p><small>Arrow keys move between results, and Enter opens one.</small></p>`,
  );
}
