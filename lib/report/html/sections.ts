import { groupBy } from "../../base/objects.js";
import { shellQuote } from "../../base/text.js";
import {
  differenceRow,
  DIFFERENCES_HEAD,
  DIFFERENCES_TITLE,
  findingDetail,
  findingGroups,
  NO_DIFFERENCE,
} from "../view/findings.js";
import { placeOf, spanOf } from "../nights/news.js";
import { duration, plural } from "../view/text.js";
import { describeSoftware } from "../view/traits.js";
import type { Entry } from "../view/entry.js";
import { byCause, countName, describeAlike, secondsOf, type View, whyTolerated } from "../view/view.js";
import { caseCard, plot, webLink } from "./case.js";
import { type Content, html, type Markup, section, table } from "./markup.js";
import { badge } from "./outcome.js";
import { runName } from "./timeline.js";

const MAX_CARDS = 25;
const MAX_PLOTS = 6;

function opener({ index, result }: Entry, label = result.title): Markup {
  return html`<button class="link" data-case="${index}">${label}</button>`;
}

export function verdict(view: View): Markup {
  const { counts, columns, notices, results } = view;
  const seconds = results.runs.length === 1 ? secondsOf(results.runs[0]!) : undefined;
  const facts = [
    columns.length > 0 && `Kubernetes ${columns.join(", ")}`,
    results.runs.length > 1 && plural(results.runs.length, "run"),
    seconds !== undefined && duration(seconds),
    spanOf(view),
  ];
  return html`<section class="verdict ${view.verdict}" aria-label="Verdict">
      <div>
        <h1>${view.headline}</h1>
        <p>${view.reason}</p>
        <small>${facts.filter(Boolean).join(" · ")}</small>
        ${view.software.map(({ column, text }) => html`<small class="software">Kubelet ${column}: ${text}</small>`)}
      </div>
      <ul>
        ${counts.map(([outcome, count]) => html`<li class="${outcome}"><b>${count}</b> ${countName(view, outcome)}</li>`)}
      </ul>
      <div class="shares">
        ${counts.map(([outcome, count]) => html`<i class="${outcome}" style="flex:${count}"></i>`)}
      </div>
    </section>
    ${notices.map(({ level, text }) => html`<p class="notice ${level}">${text}</p>`)}`;
}

export function changes({ results: { qualification }, entries }: View): Content {
  if (!qualification) return undefined;
  const bySpec = groupBy(entries, ({ result }) => result.id);
  const groups = findingGroups(qualification).map(({ title, kind, findings }) => {
    const rows = findings.map((finding) => {
      const entry = bySpec.get(finding.spec ?? "")?.at(-1);
      return [entry ? opener(entry, finding.name) : html`<code>${finding.name}</code>`, findingDetail(finding)];
    });
    const open = findings.length <= 12 || ["regression", "loss", "doubt"].includes(kind);
    return html`<details class="panel finding-${kind}" ${open && "open"}>
      <summary>${title} <small>${findings.length}</small></summary>
      ${table(["What", "Detail"], rows)}
    </details>`;
  });
  const { differences } = qualification;
  return section("changes", "Changes", [
    groups.length > 0 ? groups : html`<p>Outcomes and surfaces are the same.</p>`,
    differences &&
      html`<details class="panel differences" open>
        <summary>${DIFFERENCES_TITLE}</summary>
        ${differences.length > 0 ? table(DIFFERENCES_HEAD, differences.map(differenceRow)) : html`<p>${NO_DIFFERENCE}</p>`}
      </details>`,
  ]);
}

export function failures({ failures, results: { qualification } }: View): Content {
  // What a qualification's baseline got wrong is not news.
  const relevant = failures.filter(
    ({ run, result }) => result.outcome === "error" || qualification?.candidate.runs.includes(run.id) !== false,
  );
  const causes = byCause(relevant);
  const cards = causes.slice(0, MAX_CARDS).map(([first, ...others]) => [
    caseCard(first!),
    others.length > 0 &&
      html`<details class="same">
        <summary>${others.length} more with the same cause</summary>
        <ul>
          ${others.map((entry) => html`<li>${opener(entry)}</li>`)}
        </ul>
      </details>`,
  ]);
  const rest =
    causes.length > MAX_CARDS &&
    html`<p>${causes.length - MAX_CARDS} more are among the <a href="#specs">specs</a>.</p>`;
  return cards.length > 0 && section("failures", "Failures", [cards, rest]);
}

export function tolerated(view: View): Content {
  const rows = view.tolerated.map((entry) => {
    const { outcome, knownBug } = entry.result;
    const why = knownBug ? html`${knownBug.summary}<br />${webLink(knownBug.link)}` : whyTolerated(entry.result);
    return [badge(outcome), opener(entry), placeOf(entry), why];
  });
  return (
    rows.length > 0 &&
    section("known", "Known bugs, flakes and warnings", table(["Outcome", "Spec", "Kubelet", "Why"], rows))
  );
}

/** A taste of what passing specs measured: a few plots of each kind. Each result's own view has the rest. */
export function plots({ entries }: View): Content {
  const all = entries
    .filter(({ result }) => result.outcome === "passed")
    .flatMap((entry) => (entry.result.plots ?? []).map((data) => ({ entry, data })));
  const panels = [...groupBy(all, ({ data }) => data.kind)]
    .sort(([a], [b]) => b.localeCompare(a))
    .flatMap(([, own]) => own.slice(0, MAX_PLOTS))
    .map(
      ({ entry, data }) => html`<div class="panel">${opener(entry)} <small>${entry.column}</small>${plot(data)}</div>`,
    );
  const rest =
    all.length > panels.length &&
    html`<p><small>${panels.length} of ${all.length} plots. Open a spec to see its own.</small></p>`;
  return panels.length > 0 && section("plots", "Plots", [html`<div class="plots">${panels}</div>`, rest]);
}

export function runs({ results, skips }: View): Content {
  const rows = results.runs.map((run) => {
    const { host, targets, args, existingCluster } = run;
    const images = targets.map((target) =>
      [
        target.node && [target.node.name, describeAlike(target)].filter(Boolean).join(", "),
        target.image,
        target.imageDigest,
        target.kubelet && `kubelet sha256:${target.kubelet.sha256}`,
        target.runtime && `runtime sha256:${target.runtime.sha256}`,
        describeSoftware([{ run, target }]),
      ].map((line) => line && html`<div><code>${line}</code></div>`),
    );
    const machine = host && `${plural(host.cpus, "CPU")}, cgroup v${host.cgroupVersion}, ${host.engine}`;
    return [
      runName(run),
      html`<code>${["nodeproof", ...args].map(shellQuote).join(" ")}</code>`,
      existingCluster ? "an existing cluster" : machine,
      images,
    ];
  });
  const skipped = skips.map(({ column, count, reason }) => [column, count, reason]);
  return section("runs", "Runs", [
    table(["Run", "Command", "Host", results.runs.some((run) => run.existingCluster) ? "Nodes" : "Images"], rows),
    skips.length > 0 &&
      html`<details class="panel">
        <summary>Why specs were skipped</summary>
        ${table(["Kubelet", "Specs", "Reason"], skipped)}
      </details>`,
  ]);
}
