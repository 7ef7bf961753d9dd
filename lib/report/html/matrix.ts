import { groupBy } from "../../base/objects.js";
import { describeRate, flakeRate } from "../view/flakes.js";
import { duration } from "../view/text.js";
import { type Entry, outcomeName, OUTCOMES, type View } from "../view/view.js";
import { html, type Markup, section } from "./markup.js";
import { badge, SIGNS } from "./outcome.js";

function cell(entries: Entry[] = []): Markup {
  const buttons = entries.map(({ index, result: { outcome, seconds } }) => {
    const label = outcome === "passed" ? duration(seconds) : outcomeName(outcome);
    return html`<button class="${outcome}" data-case="${index}" tabindex="-1" title="${outcomeName(outcome)}">
      ${SIGNS[outcome]}${entries.length === 1 && ` ${label}`}
    </button>`;
  });
  const rate = flakeRate(entries);
  return html`<td>
    ${buttons}${rate.runs > 1 && rate.flakes > 0 && html`<small>flakes ${describeRate(rate)}</small>`}
  </td>`;
}

function row(entries: Entry[], columns: string[]): Markup {
  const { title, suite } = entries[0]!.result;
  const cells = groupBy(entries, ({ column }) => column);
  const claim = title.startsWith(`${suite} `) ? title.slice(suite.length + 1) : title;
  return html`<tr>
    <th scope="row">${claim}</th>
    ${columns.map((column) => cell(cells.get(column)))}
  </tr>`;
}

/** Every spec by every kubelet, with the harness's own steps last. */
export function matrix({ entries, columns }: View): Markup {
  const stepsLast = entries.toSorted((a, b) => Number(a.result.kind === "step") - Number(b.result.kind === "step"));
  const suites = groupBy(stepsLast, ({ result }) => result.suite);
  const bodies = [...suites].map(([suite, own]) => {
    const rows = [...groupBy(own, ({ result }) => result.id).values()].map((same) => row(same, columns));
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
        <input type="search" name="words" placeholder="Search titles (press /)" aria-label="Search titles" />
        <select name="suite" aria-label="Suite">
          <option value="">All suites</option>
          ${[...suites.keys()].map((suite) => html`<option value="${suite}">${suite}</option>`)}
        </select>
        ${toggles}${columns.length > 1 && differing}<output name="shown"></output>
      </form>
      <div class="scroll">
        <table id="matrix" style="--columns: ${columns.length}">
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
