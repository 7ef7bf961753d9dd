import { groupBy } from "../../base/objects.js";
import type { Run } from "../../model/results.js";
import { kubeletName, kubeletVersion, targetOf } from "../view/kubelet-name.js";
import { duration } from "../view/text.js";
import type { Entry } from "../view/entry.js";
import { outcomeName, type View } from "../view/view.js";
import { type Content, html, type Markup, section } from "./markup.js";
import { extent, linear, ticks, trimmed } from "./scale.js";

const OPEN_RUNS = 3;

export function runName({ targets, shard, startedAt }: Run): string {
  const time = `${startedAt.slice(0, 16).replace("T", " ")} UTC`;
  return [targets.map((target) => kubeletName(target)).join(", "), shard && `shard ${shard.index}/${shard.total}`, time]
    .filter(Boolean)
    .join(" · ");
}

function chart(run: Run, entries: Entry[]): Markup {
  const startOf = ({ result }: Entry): number =>
    (Date.parse(result.startedAt ?? "") - Date.parse(run.startedAt)) / 1000;
  const [, end] = extent(entries.map((entry) => startOf(entry) + entry.result.seconds));
  const percent = linear(0, end, 0, 100);
  const bar = (entry: Entry): Markup => {
    const { kind, outcome, title, seconds } = entry.result;
    // The matrix offers the same results to the keyboard.
    return html`<button
      class="${outcome} ${kind}"
      data-case="${entry.index}"
      tabindex="-1"
      style="left:${percent(startOf(entry))}%;width:${percent(seconds)}%"
      title="${title} (${outcomeName(outcome)}, ${duration(seconds)})"
    >
      ${percent(seconds) > 5 && title}
    </button>`;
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

/** What each lane did when, a chart for each run. */
export function timeline({ entries }: View): Content {
  const timed = entries.filter(({ result }) => result.outcome !== "skipped" && Date.parse(result.startedAt ?? "") > 0);
  const charts = [...groupBy(timed, ({ run }) => run.id).values()].map((own, index) => {
    const { run } = own[0]!;
    return html`<details class="panel" ${index < OPEN_RUNS && "open"}>
      <summary>${runName(run)}</summary>
      ${chart(run, own)}
    </details>`;
  });
  return charts.length > 0 && section("timeline", "Timeline", charts);
}
