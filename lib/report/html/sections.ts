import { groupBy } from "../../base/objects.js";
import { effectOf } from "../../model/qualification.js";
import { withoutRound } from "../../model/rounds.js";
import { placeOf } from "../nights/news.js";
import { type Entry, specIdOf } from "../view/entry.js";
import { findingDetail, findingGroups } from "../view/findings.js";
import { worstOf } from "../view/outcomes.js";
import { plural } from "../view/text.js";
import { toleratedOf } from "../view/tolerated.js";
import { byCause, type View } from "../view/view.js";
import { resultLink } from "./address.js";
import { bugLink, findingPanels, withBugLinks } from "./bug-links.js";
import { caseCard, plot } from "./case.js";
import { type Content, html, section, table } from "./markup.js";
import { badge } from "./outcome.js";

const MAX_CARDS = 25;
const MAX_OTHERS = 100;
const MAX_PLOTS = 6;

export function changes({ results: { qualification }, states }: View): Content {
  if (!qualification) return undefined;
  const bySpec = groupBy(states, ({ entry }) => specIdOf(entry));
  const groups = findingGroups(qualification).map(({ title, kind, findings }) => {
    const rows = findings.map((finding) => {
      const own = bySpec.get(finding.spec ?? "")?.toReversed();
      const name = own && resultLink(worstOf(own, ({ outcome }) => outcome).entry, finding.name);
      return [name ?? html`<code>${finding.name}</code>`, withBugLinks(findingDetail(finding))];
    });
    const open = findings.length <= 12 || findings.some((finding) => effectOf(finding) !== "none");
    return html`<details class="panel finding-${kind}" ${open && "open"}>
      <summary>${title} <small>${findings.length}</small></summary>
      ${table(["What", "Detail"], rows)}
    </details>`;
  });
  return section("changes", "Changes", groups.length > 0 ? groups : html`<p>Outcomes and surfaces are the same.</p>`);
}

function others(summary: string, entries: Entry[]): Content {
  const items = entries
    .slice(0, MAX_OTHERS)
    .map((entry) => html`<li>${resultLink(entry)} <small>${placeOf(entry)}</small></li>`);
  return (
    entries.length > 0 &&
    html`<details class="same">
      <summary>${summary}</summary>
      <ul>
        ${items}${entries.length > MAX_OTHERS && html`<li>and ${entries.length - MAX_OTHERS} more</li>`}
      </ul>
    </details>`
  );
}

/** A card for each spec that failed, wherever and however often, and one for each cause of errors. */
export function failures({ failures, results: { qualification } }: View): Content {
  const errors = failures.filter(({ result }) => result.outcome === "error");
  // What a qualification's baseline got wrong is not news.
  const failed = failures.filter(
    ({ run, result }) => result.outcome !== "error" && qualification?.candidate.runs.includes(run.id) !== false,
  );
  const groups = [...groupBy(failed, specIdOf).values(), ...byCause(errors)];
  const cards = groups.slice(0, MAX_CARDS).map(([first, ...rest]) => {
    const summary =
      first!.result.outcome === "error"
        ? `${rest.length} more with the same cause`
        : `${plural(rest.length, "more failure")} of this ${first!.result.kind}`;
    return [caseCard(first!), others(summary, rest)];
  });
  const rest =
    groups.length > MAX_CARDS &&
    html`<p>${groups.length - MAX_CARDS} more are among the <a href="#specs">specs</a>.</p>`;
  return cards.length > 0 && section("failures", "Failures", [cards, rest]);
}

export function tolerated(view: View): Content {
  const rows = toleratedOf(view).map(({ title, entry, where, why }) => {
    const { outcome, knownBug } = entry.result;
    return [badge(outcome), resultLink(entry, title), where, [why, knownBug && html`<br />${bugLink(knownBug.link)}`]];
  });
  const body = [
    ...(rows.length > 0 ? [table(["Outcome", "Spec", "Kubelet", "Why"], rows)] : []),
    ...findingPanels(view),
  ];
  return body.length > 0 && section("known", "Known bugs, flakes and warnings", body);
}

/** A taste of what passing specs last measured: a few plots of each kind. Each result's own view has the rest. */
export function plots({ states }: View): Content {
  const all = states
    .filter(({ outcome }) => outcome === "passed")
    .flatMap(({ entry }) => (entry.result.plots ?? []).map((data) => ({ entry, data })));
  const panels = [...groupBy(all, ({ data }) => data.kind)]
    .sort(([a], [b]) => b.localeCompare(a))
    .flatMap(([, own]) => own.slice(0, MAX_PLOTS))
    .map(
      ({ entry, data }) =>
        html`<div class="panel">
          ${resultLink(entry, withoutRound(entry.result).title)} <small>${entry.ran}</small>${plot(data)}
        </div>`,
    );
  const rest =
    all.length > panels.length &&
    html`<p><small>${panels.length} of ${all.length} plots. Open a spec to see its own.</small></p>`;
  return panels.length > 0 && section("plots", "Plots", [html`<div class="plots">${panels}</div>`, rest]);
}
