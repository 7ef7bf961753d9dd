import type { Notice, Results } from "../../model/results.js";
import { countsAsFailure } from "../../model/verdict.js";
import { spanOf } from "../nights/news.js";
import { differenceRow, DIFFERENCES_HEAD, DIFFERENCES_TITLE, NO_DIFFERENCE } from "../view/findings.js";
import type { State } from "../view/states.js";
import { countName, countsOf, suitesOf, type Tally, wordBesides, wordCount } from "../view/tally.js";
import { duration, plural } from "../view/text.js";
import { secondsOf, type View } from "../view/view.js";
import { filterAddress } from "./address.js";
import { withBugLinks } from "./bug-links.js";
import { type Content, html, type Markup, table } from "./markup.js";

/** More would push the first failure off the screen. The section of runs has them all. */
const MAX_KUBELETS = 3;
const MAX_SUITES = 8;
const MAX_NOTICES = 200;

function counts({ results, nights }: View, tally: Tally): Markup {
  const { side, states, scope } = tally;
  const items = countsOf(states).map(([outcome, count]) => {
    const figure = html`<b>${count}</b> ${countName(results, outcome)}`;
    return html`<li class="${outcome}">
      ${side ? figure : html`<a href="${filterAddress({ outcome })}">${figure}</a>`}
    </li>`;
  });
  const isDated = states.some(({ entry }) => entry.history?.isDated);
  const facts = [scope + (isDated ? `, as they stand after ${plural(nights.length, "night")}` : "")];
  return html`<div class="tally">
    ${side && html`<h4>${side} <span>${results.qualification?.[side].label}</span></h4>`}
    <ul>
      ${items}
    </ul>
    <div class="shares">
      ${countsOf(states).map(([outcome, count]) => html`<i class="${outcome}" style="flex:${count}"></i>`)}
    </div>
    <small>${[...facts, ...wordBesides(results, tally)].join(" · ")}</small>
  </div>`;
}

function differences({ qualification }: Results): Content {
  const all = qualification?.differences;
  return (
    all &&
    html`<details class="panel differences" open>
      <summary>${DIFFERENCES_TITLE}</summary>
      ${all.length > 0 ? table(DIFFERENCES_HEAD, all.map(differenceRow)) : html`<p>${NO_DIFFERENCE}</p>`}
    </details>`
  );
}

/** The suites in which something went wrong. The table of specs has a line for every suite. */
function troubledSuites({ results, tallies }: View): Content {
  const suites = suitesOf(tallies.at(-1)!);
  const isWrong = ({ outcome, entry: { run, result } }: State): boolean =>
    outcome === "error" || countsAsFailure(result, run.strict);
  const links = suites.flatMap(([suite, states]) => {
    const [worst] = countsOf(states.filter(isWrong));
    if (!worst) return [];
    const address = filterAddress({ suite, outcome: worst[0] });
    return html`<a class="pill ${worst[0]}" href="${address}">${suite}: ${wordCount(results, worst)}</a>`;
  });
  if (suites.length < 2) return undefined;
  return html`<p class="suites">${links.slice(0, MAX_SUITES)}<a href="#specs">All ${suites.length} suites</a></p>`;
}

export function verdict(view: View): Markup {
  const { columns, results, tallies } = view;
  const seconds = results.runs.length === 1 ? secondsOf(results.runs[0]!) : undefined;
  const names = columns.map(({ name }) => name);
  const facts = [
    names.length > 0 && names.length <= MAX_KUBELETS && `Kubernetes ${names.join(", ")}`,
    results.runs.length > 1 && plural(results.runs.length, "run"),
    seconds !== undefined && duration(seconds),
    spanOf(view),
  ];
  const booted = columns.length > MAX_KUBELETS ? [] : columns.filter(({ software }) => software !== "");
  return html`<section class="verdict ${view.verdict}" aria-label="Verdict">
      <div class="words">
        <h1>${view.headline}</h1>
        <p>${view.reason}</p>
        <small>${facts.filter(Boolean).join(" · ")}</small>
        ${booted.map(({ name, software }) => html`<small class="software">Kubelet ${name}: ${software}</small>`)}
      </div>
      <div class="tallies">${tallies.map((tally) => counts(view, tally))}</div>
      ${troubledSuites(view)}
    </section>
    ${differences(results)}`;
}

export function notices(view: View, level: Notice["level"]): Content[] {
  const own = view.notices.filter((notice) => notice.level === level);
  const shown = own.slice(0, MAX_NOTICES).map(({ text }) => html`<p class="notice ${level}">${withBugLinks(text)}</p>`);
  return own.length > MAX_NOTICES
    ? [...shown, html`<p>${own.length - MAX_NOTICES} more are in results.json.</p>`]
    : shown;
}
