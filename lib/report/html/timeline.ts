import { groupBy } from "../../base/objects.js";
import type { Run } from "../../model/results.js";
import { kubeletVersion, targetOf } from "../view/kubelet-name.js";
import { duration } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { outcomeName } from "../view/outcomes.js";
import type { View } from "../view/view.js";
import { resultAddress } from "./address.js";
import { runName } from "./runs.js";
import { type Content, html, type Markup, section } from "./markup.js";
import { extent, linear, ticks, trimmed } from "./scale.js";

const OPEN_RUNS = 3;
const MAX_OPEN_LANES = 40;
const MAX_RUNS = 12;
const MAX_BARS = 4000;

function chart(run: Run, entries: Entry[]): Markup {
  const startOf = ({ result }: Entry): number =>
    (Date.parse(result.startedAt ?? "") - Date.parse(run.startedAt)) / 1000;
  const [, end] = extent(entries.map((entry) => startOf(entry) + entry.result.seconds));
  const percent = linear(0, end, 0, 100);
  const bar = (entry: Entry): Markup => {
    const { kind, outcome, title, seconds } = entry.result;
    // The matrix offers the same results to the keyboard.
    return html`<a
      class="${outcome} ${kind}"
      href="${resultAddress(entry)}"
      tabindex="-1"
      style="left:${percent(startOf(entry))}%;width:${percent(seconds)}%"
      title="${title} (${outcomeName(outcome)}, ${duration(seconds)})"
    >
      ${percent(seconds) > 5 && title}
    </a>`;
  };
  const laneOf = ({ result }: Entry): string => {
    const target = targetOf(run, result.target);
    return [target.node?.name ?? kubeletVersion(target), result.lane].filter(Boolean).join(" ");
  };
  const lanes = [...groupBy(entries, laneOf)]
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(
      ([lane, own]) =>
        html`<span title="${lane}">${lane}</span>
          <div class="lane">${own.map(bar)}</div>`,
    );
  const [unit, name] = end > 300 ? [60, "min"] : [1, "s"];
  const axis = ticks(0, end, 8, unit).map(
    (at) => html`<small style="left:${percent(at)}%">${trimmed(at / unit)} ${name}</small>`,
  );
  return html`<div class="timeline">
    ${lanes}<span></span>
    <div class="axis">${axis}</div>
  </div>`;
}

/** Of too many for one chart, those that did not pass and the longest. */
function mostTelling(entries: Entry[]): Entry[] {
  const weight = ({ result }: Entry): number => (result.outcome === "passed" ? result.seconds : Number.MAX_VALUE);
  return entries.length > MAX_BARS ? entries.toSorted((a, b) => weight(b) - weight(a)).slice(0, MAX_BARS) : entries;
}

/** What each lane did when: a chart for each of the last runs, the newest first. */
export function timeline({ entries, results }: View): Content {
  const timed = entries.filter(
    ({ run, result }) => !run.abridgedFrom && result.outcome !== "skipped" && Date.parse(result.startedAt ?? "") > 0,
  );
  const runs = [...groupBy(timed, ({ run }) => run.id).values()].reverse();
  let bars = 0;
  const fitting = runs.slice(0, MAX_RUNS).filter((own, index) => (bars += own.length) <= MAX_BARS || index === 0);
  const charts = fitting.map((own, index) => {
    const { run } = own[0]!;
    const lanes = new Set(own.map(({ result }) => `${result.target} ${result.lane}`)).size;
    return html`<details class="panel" ${index < OPEN_RUNS && lanes <= MAX_OPEN_LANES && "open"}>
      <summary>
        ${runName(results, run)}
        ${own.length > MAX_BARS && html`<small>the ${MAX_BARS} longest or worst of ${own.length} results</small>`}
      </summary>
      ${chart(run, mostTelling(own))}
    </details>`;
  });
  const rest =
    charts.length < runs.length && html`<p><small>Each earlier run's own report has its timeline.</small></p>`;
  return charts.length > 0 && section("timeline", "Timeline", [charts, rest]);
}
