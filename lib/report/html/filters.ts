import { groupBy } from "../../base/objects.js";
import { STANDING_NAMES } from "../nights/news.js";
import { countEach } from "../view/tally.js";
import type { View } from "../view/view.js";
import { standingValue } from "./data.js";
import { type Content, html, type Markup } from "./markup.js";
import { badge } from "./outcome.js";
import type { Row } from "./rows.js";

type Choice = [value: string, label: string];

function select(name: string, label: string, all: string, choices: Choice[]): Content {
  return (
    choices.length > 0 &&
    html`<select name="${name}" aria-label="${label}">
      <option value="">${all}</option>
      ${choices.map(([value, text]) => html`<option value="${value}">${text}</option>`)}
    </select>`
  );
}

function plain(values: string[]): Choice[] {
  return [...new Set(values)].map((value) => [value, value]);
}

/** Each kind of standing, and under it each night on which a spec came to stand so, newest first. */
function standings({ histories }: View): Choice[] {
  const byKind = groupBy(
    histories.flatMap(({ standing }) => standing ?? []),
    ({ kind }) => kind,
  );
  return Object.entries(STANDING_NAMES).flatMap(([kind, name]): Choice[] => {
    const own = byKind.get(kind) ?? [];
    const dated = new Map(own.filter(({ since }) => since).map((each) => [standingValue(each), each.label]));
    return own.length > 0 ? [[kind, name], ...[...dated].sort().reverse()] : [];
  });
}

export function filters(view: View, rows: Row[]): Markup {
  const kubelets = view.columns.flatMap((column) => column.kubelets);
  const toggles = countEach(view.states).map(
    ([outcome]) => html`<label><input type="checkbox" name="outcome" value="${outcome}" />${badge(outcome)}</label>`,
  );
  const differing = html`<label><input type="checkbox" name="differs" value="yes" />differs between kubelets</label>`;
  return html`<form id="filters" role="search" autocomplete="off">
    <div>
      <input
        type="search"
        name="q"
        placeholder="Search titles, labels and reasons (press /)"
        aria-label="Search titles, labels and reasons"
      />
      ${select("suite", "Suite", "All suites", plain(rows.map(({ suite }) => suite)))}
      ${select("label", "Label", "Any label", plain(rows.flatMap(({ labels }) => labels).sort()))}
      ${select("kubelet", "Kubelet", "All kubelets", kubelets.length > 1 ? plain(kubelets) : [])}
      ${select("standing", "Standing", "Any standing", standings(view))}
    </div>
    <div>
      ${toggles}${kubelets.length > 1 && differing}
      <output name="shown"></output>
      <button type="button" id="clear" hidden>Clear</button>
      <button type="button" id="unfold">Unfold all</button>
    </div>
  </form>`;
}
