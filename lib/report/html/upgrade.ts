import { groupBy } from "../../base/objects.js";
import type { MarkedFate } from "../../model/marked-pods.js";
import { withoutRound } from "../../model/rounds.js";
import type { SideName, Upgrade } from "../../model/sides.js";
import { specIdOf } from "../view/entry.js";
import { describeChange, describeFate, describeMarkedPods } from "../view/marked-pods.js";
import { worstOf } from "../view/outcomes.js";
import { plural } from "../view/text.js";
import { restartGroups } from "../view/upgrade.js";
import type { View } from "../view/view.js";
import { resultLink } from "./address.js";
import { type Content, folded, html, section, table } from "./markup.js";
import { badge } from "./outcome.js";

const UNFOLDED_PODS = 12;

function facts({ controlPlane, differIn = [], acrossMinors }: Upgrade): Content {
  const parts = new Intl.ListFormat("en-GB").format(differIn);
  return html`<p>
    The sides took turns on one cluster${controlPlane && `, under a control plane of ${controlPlane}`}.
    ${parts && `They differ in their ${parts}.`}
    ${
      acrossMinors
        ? "Across minors upstream demands a drain, so a restart is reported and is no fault."
        : "Within a minor, no container may restart."
    }
  </p>`;
}

/** The upgrade, and the rollback, each with its restarts by their cause. */
function steps(known: Upgrade): Content {
  const { restarts = [], running, rolledBack, acrossMinors } = known;
  const step = (to: SideName, title: string, count = 0): Content => {
    const own = restarts.filter((restart) => restart.to === to);
    const ended = new Set(own.filter(({ isFinal }) => isFinal).map(({ pod, container }) => `${pod}/${container}`));
    const groups = restartGroups(known, to).map(
      ({ containers, cause }) =>
        html`<p>For ${containers.length === 1 ? "this one" : `these ${containers.length}`} ${cause}:</p>
          <p class="files">
            ${containers.map((name) => html`<code>${name}${ended.has(name) && html` <b>(for good)</b>`}</code>`)}
          </p>`,
    );
    const fault = acrossMinors && ended.size === 0 ? "warning" : "wrong";
    const tone = count === 0 ? "skipped" : own.length === 0 ? "ok" : fault;
    return html`<div class="panel takeover ${tone}">
      <h3>
        ${title} ${count === 0 ? "was not tested" : `restarts ${own.length || "none"} of ${plural(count, "container")}`}
      </h3>
      ${groups}
    </div>`;
  };
  return html`<div class="kinds">
    ${step("candidate", "The upgrade", running)}${step("baseline", "The rollback", rolledBack)}
  </div>`;
}

/** On an existing cluster: the pods that were left running across the user's own upgrade. */
function markedPods(all: MarkedFate[]): Content {
  const rows = all
    .toSorted((a, b) => Number(a.fate === "kept") - Number(b.fate === "kept"))
    .map((marked) => [marked.node, html`<code>${marked.name}</code>`, describeFate(marked), describeChange(marked)]);
  const list = table(["Node", "Marked pod", "It", "Meanwhile"], rows);
  return rows.length > UNFOLDED_PODS
    ? [describeMarkedPods(all).map((text) => html`<p>${text}</p>`), folded(plural(rows.length, "marked pod"), list)]
    : list;
}

function specs({ states }: View, { runs }: Upgrade): Content {
  // What only measures has its place under Cost.
  const own = states.filter(
    ({ entry: { run, result } }) =>
      result.kind === "spec" && runs.includes(run.id) && (result.takeovers || !result.measures),
  );
  const items = [...groupBy(own, ({ entry }) => specIdOf(entry)).values()].map((same) => {
    const { outcome, entry } = worstOf(same, (state) => state.outcome);
    return html`<li>${badge(outcome)} ${resultLink(entry, withoutRound(entry.result).title)}</li>`;
  });
  return (
    items.length > 0 &&
    html`<ul class="panel outcomes">
      ${items}
    </ul>`
  );
}

export function upgrade(view: View): Content {
  const known = view.results.qualification?.upgrade;
  if (!known) return undefined;
  const { untested, marked = [] } = known;
  return section("upgrade", "Upgrade", [
    untested && html`<p class="notice warning">The upgrade was not tested: ${untested}.</p>`,
    marked.length > 0 ? markedPods(marked) : !untested && [facts(known), steps(known)],
    specs(view, known),
  ]);
}
