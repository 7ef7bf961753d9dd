import { groupBy } from "../../base/objects.js";
import type { Plot } from "../../model/results.js";
import { formatCpuSet } from "../../parse/cpuset.js";
import { html, type Markup } from "./markup.js";
import { trimmed } from "./scale.js";

/** Which CPUs each container held: a row for each change, a square for each CPU. */
export function cpuPlot({ title, readings }: Extract<Plot, { kind: "cpus" }>): Markup {
  const all = [...new Set(readings.flatMap(({ cpus }) => cpus))].sort((a, b) => a - b);
  const changes = [...groupBy(readings, ({ container }) => container).values()].flatMap((own, order) =>
    own
      .filter(({ cpus }, index) => cpus.join() !== own[index - 1]?.cpus.join())
      .map((reading) => ({ ...reading, colour: order % 4 })),
  );
  const rows = changes
    .sort((a, b) => a.at - b.at)
    .map(({ at, container, cpus, colour }) => {
      const squares = all.map((cpu) => html`<i class="${cpus.includes(cpu) && `held${colour}`}">${cpu}</i>`);
      return html`<tr>
        <td class="number">${trimmed(at)} s</td>
        <th scope="row">${container}</th>
        <td><span class="cpus" role="img" aria-label="CPUs ${formatCpuSet(cpus)}">${squares}</span></td>
      </tr>`;
    });
  return html`<figure>
    <figcaption>${title}</figcaption>
    <table class="bare">
      ${rows}
    </table>
  </figure>`;
}
