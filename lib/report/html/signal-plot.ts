import type { Plot } from "../../model/results.js";
import { oneLine } from "../view/text.js";
import { html, type Markup } from "./markup.js";
import { extent, linear, ticks, trimmed } from "./scale.js";

const [LEFT, RIGHT, BOTTOM] = [84, 548, 196];

/** An eviction signal against its threshold, with the moments that matter. */
export function signalPlot({ title, unit, threshold, points, moments }: Extract<Plot, { kind: "signal" }>): Markup {
  const [least, most] = extent([threshold, ...points.map(([, value]) => value)]);
  const margin = (most - least) * 0.12 || 1;
  const [low, high] = [Math.max(Math.min(0, least), least - margin), most + margin];
  const [size, suffix] = unit === "count" ? [1, ""] : high - low < 2 ** 20 ? [2 ** 10, " KiB"] : [2 ** 20, " MiB"];
  const amount = (value: number): string => trimmed(value / size) + suffix;
  const times = [...points.map(([at]) => at), ...moments.map(({ at }) => at)];
  const [start, end] = times.length > 0 ? extent(times) : [0, 1];
  const top = 12 + 14 * Math.min(moments.length, 4);
  const x = linear(start, end, LEFT, RIGHT - 12);
  const y = linear(low, high, BOTTOM, top);

  const grid = ticks(low, high, 5, size).map(
    (value) =>
      html`<path class="grid" d="M${LEFT} ${y(value)}H${RIGHT}" />
        <text x="${LEFT - 8}" y="${y(value) + 4}" text-anchor="end">${amount(value)}</text>`,
  );
  const axis = ticks(start, end, 7).map(
    (at) => html`<text x="${x(at)}" y="${BOTTOM + 17}" text-anchor="middle">${trimmed(at)} s</text>`,
  );
  const marks = moments.map(({ at, label }, index) => {
    const flipped = x(at) > (LEFT + RIGHT) / 2;
    const height = 14 + 14 * (index % 4);
    return html`<path class="moment" d="M${x(at)} ${height - 9}V${BOTTOM}" />
      <text class="label" x="${x(at) + (flipped ? -5 : 5)}" y="${height}" text-anchor="${flipped ? "end" : "start"}"
        >${oneLine(label, 40)}</text
      >`;
  });
  const line = points.map(([at, value]) => html`${x(at)},${y(value)} `);
  const story = [`threshold ${amount(threshold)}`, ...moments.map(({ at, label }) => `${label} at ${trimmed(at)} s`)];
  return html`<figure>
    <figcaption>${title}</figcaption>
    <svg viewBox="0 0 560 220" role="img" aria-label="${title}: ${story.join(", ")}">
      <rect class="below" x="${LEFT}" y="${y(threshold)}" width="${RIGHT - LEFT}" height="${BOTTOM - y(threshold)}" />
      ${grid}${axis}
      <path class="threshold" d="M${LEFT} ${y(threshold)}H${RIGHT}" />
      <polyline class="signal" points="${line}" />
      <text class="limit" x="${LEFT + 6}" y="${y(threshold) - 5}">threshold ${amount(threshold)}</text>
      ${marks}
    </svg>
  </figure>`;
}
