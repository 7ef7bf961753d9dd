// The addresses of the page, which fixtures/report/address.js reads. They hold ids, so they outlast a new rendering.
import { shortHash } from "../../base/text.js";
import type { Run } from "../../model/results.js";
import { type Entry, specIdOf } from "../view/entry.js";
import { type Content, html, type Markup } from "./markup.js";

/** Names what one run did on one target. */
export function partKey(run: Run, target: string): string {
  return shortHash([run.id, target], 8);
}

/** Empty for the first round. */
export function roundOf(entry: Entry): string {
  return entry.result.id.slice(specIdOf(entry).length + 1);
}

export function specAddress(spec: string): string {
  return `#${new URLSearchParams({ spec }).toString()}`;
}

export function resultAddress(entry: Entry): string {
  const round = roundOf(entry);
  return `${specAddress(specIdOf(entry))}&result=${partKey(entry.run, entry.result.target)}${round && `&round=${round}`}`;
}

export function filterAddress(filters: Partial<Record<"suite" | "outcome" | "kubelet" | "standing", string>>): string {
  return `#specs&${new URLSearchParams(filters).toString()}`;
}

export function resultLink(entry: Entry, label: Content = entry.result.title): Markup {
  return html`<a href="${resultAddress(entry)}">${label}</a>`;
}
