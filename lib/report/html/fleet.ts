import { groupBy } from "../../base/objects.js";
import { targetOf } from "../view/kubelet-name.js";
import { worstOf } from "../view/outcomes.js";
import type { State } from "../view/states.js";
import { wordCounts } from "../view/tally.js";
import { plural } from "../view/text.js";
import type { View } from "../view/view.js";
import { filterAddress } from "./address.js";
import { type Content, html, type Markup, section } from "./markup.js";
import { SIGNS } from "./outcome.js";

function node({ results }: View, states: State[]): Markup {
  const { outcome, entry } = worstOf(states, (state) => state.outcome);
  const isQuiet = outcome === "passed" || outcome === "known-bug";
  const count = states.filter((state) => state.outcome === outcome).length;
  const address = filterAddress({ kubelet: entry.kubelet, ...(!isQuiet && { outcome }) });
  const tone = isQuiet ? "passed" : outcome;
  return html`<a class="pill ${tone}" href="${address}" title="${wordCounts(results, states)}"
    >${SIGNS[tone]} ${targetOf(entry.run, entry.result.target).node?.name}${!isQuiet && ` (${count})`}</a
  >`;
}

/** The tested nodes of an existing cluster by kind, each in the colour of its worst result. */
export function fleet(view: View): Content {
  const isOfNode = ({ entry: { run, result } }: State): boolean => targetOf(run, result.target).node !== undefined;
  // A node on which no spec ran is not green because its steps passed.
  const isTelling = ({ outcome, entry }: State): boolean => entry.result.kind !== "step" || outcome !== "passed";
  const nodes = groupBy(view.states.filter(isOfNode).filter(isTelling), ({ entry }) => entry.kubelet);
  if (nodes.size < 2) return undefined;
  const { kind } = view.tallies.at(-1)!;
  const kinds = view.columns.flatMap(({ name, kubelets, software }) => {
    const own = kubelets.flatMap((kubelet) => (nodes.has(kubelet) ? [nodes.get(kubelet)!] : []));
    if (own.length === 0) return [];
    return html`<div class="panel">
      <h3>${name}</h3>
      <small>${software}</small>
      <p>
        ${wordCounts(
          view.results,
          own.flat().filter((state) => state.entry.result.kind === kind),
        )}
      </p>
      <div class="nodes">${own.map((states) => node(view, states))}</div>
    </div>`;
  });
  return section("nodes", `${plural(nodes.size, "node")} of ${plural(kinds.length, "type")}`, [
    html`<div class="kinds">${kinds}</div>`,
  ]);
}
