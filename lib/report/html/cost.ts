import { groupBy } from "../../base/objects.js";
import type { Cost, Measure } from "../../model/cost.js";
import { withoutRound } from "../../model/rounds.js";
import { amountOf, describeCauses, describeRatio, usualOf } from "../view/cost.js";
import { type Entry, specIdOf } from "../view/entry.js";
import { worstOf } from "../view/outcomes.js";
import type { State } from "../view/states.js";
import type { View } from "../view/view.js";
import { resultLink } from "./address.js";
import { type Content, html, type Markup, section } from "./markup.js";
import { badge } from "./outcome.js";
import { roundsPlot } from "./rounds-plot.js";

/** The axis of ratios runs from one over this to this. */
const WIDEST = 3;
const TICKS = [0.5, 1, 2];
const MAX_LINES = 4;
const MAX_SPECS = 12;
const TONES = { rose: "wrong", fell: "ok", none: "info" };

/** Where a ratio lies on the axis, in percent. */
function place(ratio: number): number {
  const along = Math.log(ratio) / Math.log(WIDEST);
  return Number((50 + 50 * Math.min(1, Math.max(-1, along))).toFixed(1));
}

function interval({ ratio, limit, dependsOnLoad }: Cost): Content {
  if (!ratio) return undefined;
  const span = (kind: string, from: number, to: number): Markup =>
    html`<i class="${kind}" style="left:${place(from)}%;right:${(100 - place(to)).toFixed(1)}%"></i>`;
  const [times, spread] = describeRatio(ratio);
  return html`<div class="interval" role="img" aria-label="${times}, with a spread of ${spread}">
    ${limit !== undefined && span("tolerated", dependsOnLoad ? 1 / limit : Math.max(0, 2 - limit), limit)}${span("spread", ratio.low, ratio.high)}
    <i class="estimate" style="left:${place(ratio.value)}%"></i>
  </div>`;
}

function costRow(cost: Cost): Markup {
  const { name, unit, ratio, change } = cost;
  const [times, spread] = ratio ? describeRatio(ratio) : [];
  const side = (which: "baseline" | "candidate"): Markup =>
    html`<td data-label="${which}" title="Rounds: ${cost[which].map((value) => amountOf(value, unit)).join(", ")}">
      ${usualOf(cost, which)}
    </td>`;
  return html`<tr class="${TONES[change]}">
    <th scope="row">
      ${name} ${change !== "none" && html`<span class="badge">${change}</span>`}
      ${describeCauses(cost).map((cause) => html`<small><code>${cause}</code></small>`)}
    </th>
    ${side("baseline")}${side("candidate")}
    <td data-label="ratio">${times ?? "–"} <small>${spread}</small></td>
    <td>${interval(cost)}</td>
  </tr>`;
}

function comparison(costs: Cost[]): Markup {
  const axis = TICKS.map((ratio) => html`<small style="left:${place(ratio)}%">${ratio}×</small>`);
  const rounds = [...new Set(costs.map(({ baseline }) => baseline.length))].join(" or ");
  return html`<div class="panel">
    <table class="costs">
      <thead>
        <tr>
          <th scope="col">What</th>
          <th scope="col">Baseline</th>
          <th scope="col">Candidate</th>
          <th scope="col">Ratio, and its spread</th>
          <th scope="col"><div class="axis">${axis}</div></th>
        </tr>
      </thead>
      <tbody>
        ${costs.map(costRow)}
      </tbody>
    </table>
    <small>
      The means of ${rounds} rounds on each side. A bar is the spread, an interval of 99%. A change counts only if its
      whole bar lies outside the shaded band.
    </small>
  </div>`;
}

function ownMeasures({ result }: Entry): Measure[] {
  return result.measures?.filter(({ side, values }) => !side && values.length > 0) ?? [];
}

/** What one spec measured over its rounds, with the kubelets side by side. */
function growth(states: State[]): Markup {
  const { outcome, entry: lead } = worstOf(states.toReversed(), (state) => state.outcome);
  const shown = states.filter(({ entry }) => entry !== lead).slice(1 - MAX_LINES);
  const entries = states.filter((state) => state.entry === lead || shown.includes(state)).map(({ entry }) => entry);
  const plots = ownMeasures(lead).map((measure) =>
    roundsPlot(
      measure,
      entries.flatMap((entry) => {
        const values = ownMeasures(entry).find(({ name }) => name === measure.name)?.values;
        return values ? { label: entries.length > 1 ? `${entry.kubelet}:` : "", values } : [];
      }),
    ),
  );
  return html`<div class="panel">
    <span class="${outcome}">${badge(outcome)}</span> ${resultLink(lead, withoutRound(lead.result).title)}
    <div class="rounds">${plots}</div>
  </div>`;
}

export function cost({ results: { qualification }, states }: View): Content {
  const measured = states.filter(({ entry }) => ownMeasures(entry).length > 0);
  const specs = [...groupBy(measured, ({ entry }) => specIdOf(entry)).values()].slice(0, MAX_SPECS);
  const costs = qualification?.cost ?? [];
  if (costs.length + specs.length === 0) return undefined;
  const compared = costs.length > 0 ? comparison(costs) : html`<p>The cost of the two sides was not compared.</p>`;
  return section("cost", "Cost", [qualification && compared, specs.map(growth)]);
}
