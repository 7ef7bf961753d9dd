// What the page's script knows: a few bytes for every result, and the whole card of as many as there is room for.
import type { Entry, Standing } from "../view/entry.js";
import { outcomeName, OUTCOMES, worstOf } from "../view/outcomes.js";
import { oneLine, printable } from "../view/text.js";
import type { View } from "../view/view.js";
import { partKey, roundOf } from "./address.js";
import { caseCard } from "./case.js";
import { Markup } from "./markup.js";
import { SIGNS } from "./outcome.js";
import type { Row } from "./rows.js";

/** Cards take what the rest of the page leaves of this. */
const PAGE_BYTES = 12e6;
const LEAST_CARD_BYTES = 2e6;

/** The value of the filter for exactly this standing. Its kind alone is the value for all of that kind. */
export function standingValue({ kind, since }: Standing): string {
  return since === undefined ? kind : `${kind}:${since}`;
}

function hasDetails({ run, result }: Entry): boolean {
  return run.abridgedFrom === undefined || result.outcome !== "passed";
}

/** The result that a spec's own address opens. In a qualification, that is the candidate's if the sides are alike. */
function leadOf({ states }: Row): Entry {
  return worstOf(states.toReversed(), ({ outcome }) => outcome).entry;
}

/** The failures come first, then one result of each spec, then the last day, then earlier failures, newest first. */
function byWorth({ entries, failures, tolerated, nights }: View, rows: Row[]): Entry[] {
  const telling = new Set([...failures, ...rows.map(leadOf).filter(hasDetails), ...tolerated]);
  const rank = ({ night, result: { outcome } }: Entry): number => {
    const isQuiet = outcome === "passed" || outcome === "skipped" || outcome === "known-bug";
    return (night.day === nights.at(-1)?.day ? 0 : 2) + Number(isQuiet);
  };
  const rest = entries.filter((entry) => !telling.has(entry) && hasDetails(entry));
  return [...telling, ...rest.sort((a, b) => rank(a) - rank(b) || b.night.index - a.night.index)];
}

/** Text that the browser parses only when it is opened. No escaped text can end such a script. */
function cardsWithin(bytes: number, entries: Entry[], idOf: (entry: Entry) => string): string {
  const cards: string[] = [];
  for (const entry of entries) {
    const card = `<script type="text/html" id="${idOf(entry)}">${caseCard(entry).source}</script>\n`;
    if ((bytes -= Buffer.byteLength(card)) < 0) break;
    cards.push(card);
  }
  return cards.join("");
}

function searchText({ title, suite, labels, states }: Row): string {
  const texts = states.flatMap(({ entry: { result, history } }) => [
    oneLine(result.problem?.message ?? "", 300),
    result.knownBug?.summary ?? "",
    result.knownBug?.link ?? "",
    history?.standing?.label ?? "",
  ]);
  return oneLine([suite, title, ...labels, ...new Set(texts)].join(" "), 3000).toLowerCase();
}

/** `used` is the size of the rest of the page. */
export function pageData(view: View, rows: Row[], used: number): Markup {
  const kubelets = view.columns.flatMap((column) => column.kubelets);
  const kubeletIndex = new Map(kubelets.map((name, index) => [name, index]));
  const parts: { key: string; kubelet: number; ran: string; when?: string; folder?: string }[] = [];
  const partIndex = new Map<string, number>();
  function partOf({ run, result, kubelet, ran, when }: Entry): number {
    const name = `${run.id}\n${result.target}`;
    if (!partIndex.has(name)) {
      partIndex.set(name, parts.length);
      const key = partKey(run, result.target);
      parts.push({
        key,
        kubelet: kubeletIndex.get(kubelet)!,
        ran,
        when,
        folder: run.abridgedFrom && printable(run.abridgedFrom),
      });
    }
    return partIndex.get(name)!;
  }
  const packed = (entry: Entry): string => {
    const { outcome, seconds } = entry.result;
    return `${partOf(entry)} ${OUTCOMES.indexOf(outcome)} ${Math.round(10 * seconds)} ${roundOf(entry)}`.trimEnd();
  };
  const places = new Map<Entry, string>();
  const specs = rows.map((row, index) => {
    const entries = row.states.flatMap((state) => state.entries).sort((a, b) => a.night.index - b.night.index);
    for (const [place, entry] of entries.entries()) if (hasDetails(entry)) places.set(entry, `case-${index}-${place}`);
    return {
      id: row.id,
      title: printable(row.title),
      isCounted: row.kind === view.tallies.at(-1)!.kind,
      labels: row.labels.map((label) => printable(label)),
      text: searchText(row),
      states: row.states.map(({ outcome, entry: { kubelet, history } }) => [
        kubeletIndex.get(kubelet),
        OUTCOMES.indexOf(outcome),
        ...(history?.standing ? [standingValue(history.standing)] : []),
      ]),
      lead: entries.indexOf(leadOf(row)),
      results: entries.map(packed).join(),
    };
  });
  const json = JSON.stringify({
    noun: view.tallies.at(-1)!.kind,
    outcomes: OUTCOMES.map((id) => ({ id, name: outcomeName(id), sign: SIGNS[id] })),
    kubelets: kubelets.map((name) => printable(name)),
    parts,
    specs,
  }).replaceAll("<", "\\u003c");
  const room = Math.max(LEAST_CARD_BYTES, PAGE_BYTES - used - Buffer.byteLength(json));
  const cards = cardsWithin(room, byWorth(view, rows), (entry) => places.get(entry)!);
  return new Markup(`<script type="application/json" id="data">${json}</script>\n${cards}`);
}
