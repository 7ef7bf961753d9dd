import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../base/paths.js";
import type { View } from "../view/view.js";
import { type Content, html, type Markup } from "./markup.js";

const FINDINGS_FILE = "docs/findings.md";

/** Of all the addresses that a message may quote, only an issue's or a finding's becomes a link. */
const BUG_IN_TEXT = /(https:\/\/[\w.-]+\/[\w./-]+\/(?:issues|pull)\/\d+|docs\/findings\.md#[\w-]+)/;

let findings: Map<string, { id: string; title: string; text: string }> | undefined;

/** The bugs that nodeproof found itself, by their link. They have no address on the web, so the page quotes them. */
function shippedFindings(): NonNullable<typeof findings> {
  const file = join(packageRoot, FINDINGS_FILE);
  return (findings ??= new Map(
    (existsSync(file) ? readFileSync(file, "utf8") : "")
      .split(/^## /m)
      .slice(1)
      .map((part) => {
        const [title = "", ...lines] = part.split(/\r?\n/);
        const slug = title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-");
        const text = lines.join("\n").replace(/\*\*|^```.*\n?/gm, "");
        return [`${FINDINGS_FILE}#${slug}`, { id: `finding-${slug}`, title, text: text.trim() }];
      }),
  ));
}

/** A stored result is not trusted to name a harmless address: only web pages and our own findings are linked. */
export function bugLink(address: string): Markup {
  const finding = shippedFindings().get(address);
  if (finding) return html`<a href="#${finding.id}">${address}</a>`;
  return /^https?:\/\//.test(address) ? html`<a href="${address}" rel="noreferrer">${address}</a>` : html`${address}`;
}

export function withBugLinks(text: string): Content {
  return text.split(BUG_IN_TEXT).map((part, index) => (index % 2 === 1 ? bugLink(part) : part));
}

/** The text of each finding that the report names anywhere. */
export function findingPanels({ entries, notices, results }: View): Markup[] {
  const texts = [
    ...notices.map(({ text }) => text),
    ...(results.qualification?.findings ?? []).flatMap(({ detail, accepted = "" }) => [detail, accepted]),
  ];
  const links = new Set<string | undefined>();
  for (const { result } of entries) {
    links.add(result.knownBug?.link);
    if (result.problem) texts.push(result.problem.message);
    texts.push(...(result.notes ?? []));
  }
  return [...shippedFindings()]
    .filter(([link]) => links.has(link) || texts.some((text) => text.includes(link)))
    .map(
      ([, { id, title, text }]) =>
        html`<details class="panel" id="${id}">
          <summary>${title}</summary>
          <p class="note">${text}</p>
        </details>`,
    );
}
