import { groupBy } from "../../base/objects.js";
import { withoutRound } from "../../model/rounds.js";
import type { SideName, Upgrade } from "../../model/sides.js";
import { specIdOf } from "../view/entry.js";
import { worstOf } from "../view/outcomes.js";
import { plural } from "../view/text.js";
import type { View } from "../view/view.js";
import { resultLink } from "./address.js";
import { type Content, html, section, table } from "./markup.js";
import { badge } from "./outcome.js";

const STEPS: [to: SideName, title: string][] = [
  ["candidate", "When the candidate took over"],
  ["baseline", "When the baseline took over again"],
];
const UNFOLDED_RESTARTS = 8;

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

function restarts({ restarts: all = [], running = 0, acrossMinors }: Upgrade): Content {
  if (all.length === 0)
    return html`<p class="notice ok">No container restarted, of the ${running} that the candidate took over.</p>`;
  return STEPS.map(([to, title]) => {
    const own = all.filter((restart) => restart.to === to);
    const rows = own.map(({ pod, container, cause, isFinal }) => [
      html`<code>${pod}/${container}</code>${isFinal && html` <span class="badge failed">did not come back</span>`}`,
      cause ?? html`<small>The kubelet gave no cause.</small>`,
    ]);
    const count =
      to === "candidate" ? `${own.length} of ${plural(running, "container")}` : plural(own.length, "container");
    return (
      own.length > 0 &&
      html`<details
        class="panel restarts ${acrossMinors ? "warning" : "wrong"}"
        ${own.length <= UNFOLDED_RESTARTS && "open"}
      >
        <summary>${title}, ${count} stopped running <small>${commonest(own)}</small></summary>
        ${table(["Container", "In the kubelet's words"], rows)}
      </details>`
    );
  });
}

/** A folded list still tells why. */
function commonest(some: { cause?: string }[]): string | undefined {
  if (some.length <= UNFOLDED_RESTARTS) return undefined;
  const [cause, same] = [...groupBy(some, (each) => each.cause ?? "")].sort(([, a], [, b]) => b.length - a.length)[0]!;
  return cause && `${same.length} for: ${cause}`;
}

function specs({ states }: View, { runs }: Upgrade): Content {
  const own = states.filter(({ entry }) => entry.result.kind === "spec" && runs.includes(entry.run.id));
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
  const story = known.untested
    ? html`<p class="notice warning">The upgrade was not tested: ${known.untested}.</p>`
    : [facts(known), restarts(known)];
  return section("upgrade", "Upgrade", [story, specs(view, known)]);
}
