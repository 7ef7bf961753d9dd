import type { Measure, Unit } from "../../model/cost.js";
import { amountOf } from "../view/cost.js";
import { type Content, html, type Markup } from "./markup.js";
import { extent, linear } from "./scale.js";

const [WIDTH, HEIGHT, EDGE] = [200, 56, 4];
/** The plot spans at least this part of the largest value, so that a wobble does not look like a climb. */
const LEAST_SPAN = 0.2;

export interface Line {
  /** Empty if it is the only one. */
  label: string;
  values: number[];
}

function fromTo(values: number[], unit: Unit): string {
  return `${amountOf(values[0] ?? 0, unit)} to ${amountOf(values.at(-1) ?? 0, unit)}`;
}

/** One measure over its rounds, with a line for each kubelet. */
export function roundsPlot({ name, unit }: Measure, lines: Line[], below?: Content): Markup {
  const [least, most] = extent(lines.flatMap(({ values }) => values));
  const margin = Math.max(0, (LEAST_SPAN * most || 1) - (most - least)) / 2;
  const x = linear(0, Math.max(...lines.map(({ values }) => values.length)) - 1, EDGE, WIDTH - EDGE);
  const y = linear(least - margin, most + margin, HEIGHT - EDGE, EDGE);
  const story = lines.map(({ label, values }) => `${label} ${fromTo(values, unit)}`.trim());
  const drawn = lines.map(
    ({ values }, index) =>
      html`<polyline
        class="line${index}"
        points="${values.map((value, round) => `${x(round)},${y(value)}`).join(" ")}"
      />`,
  );
  return html`<figure>
    <figcaption>${name}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${name}, round by round: ${story.join(", ")}">
      ${drawn}
    </svg>
    ${story.map((text, index) => html`<small class="line${index}">${text}</small>`)}${below}
  </figure>`;
}

/** What one result measured on one kubelet, with the parts that it names. */
export function measurePlots(measures: Measure[]): Content {
  const figures = measures
    .filter(({ side, values }) => !side && values.length > 0)
    .map((measure) => {
      const { values, unit, parts = [] } = measure;
      const named = parts.map((part) => html`<p><code>${part.name}</code> ${fromTo(part.values, unit)}</p>`);
      return roundsPlot(measure, [{ label: "", values }], named);
    });
  return figures.length > 0 && html`<div class="rounds">${figures}</div>`;
}
