import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fixturePath } from "../../base/paths.js";
import { newsOf } from "../nights/news.js";
import type { View } from "../view/view.js";
import { caseCard } from "./case.js";
import { type Content, html, Markup } from "./markup.js";
import { matrix } from "./matrix.js";
import { nights } from "./nights.js";
import { changes, failures, plots, runs, tolerated, verdict } from "./sections.js";
import { timeline } from "./timeline.js";

export const HTML_MARK = '<meta name="generator" content="nodeproof">';

const STYLES = ["page.css", "cards.css", "tables.css", "charts.css", "nights.css"];

function asset(name: string): string {
  // A browser hashes a script after it has normalised the line ends.
  return readFileSync(fixturePath("report", name), "utf8").replaceAll("\r\n", "\n");
}

/** Each result's card, as text that the browser parses only when it is opened. No escaped text can end such a script. */
function cards({ entries }: View): Markup {
  return new Markup(
    entries
      .map((entry) => `<script type="text/html" id="case-${entry.index}">${caseCard(entry).source}</script>`)
      .join("\n"),
  );
}

/** One self-contained page. Its policy lets it load nothing, and run no script but its own. */
export function renderHtml(view: View): string {
  const script = asset("report.js");
  const hash = createHash("sha256").update(script).digest("base64");
  const sections: [id: string, name: string, content: Content][] = [
    ["changes", "Changes", changes(view)],
    ["nights", newsOf(view)?.title ?? "", nights(view)],
    ["failures", "Failures", failures(view)],
    ["known", "Known bugs", tolerated(view)],
    ["specs", "Specs", view.entries.length > 0 && matrix(view)],
    ["timeline", "Timeline", timeline(view)],
    ["plots", "Plots", plots(view)],
    ["runs", "Runs", runs(view)],
  ];
  const links = sections.map(([id, name, content]) => content && html`<a href="#${id}">${name}</a>`);
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        ${new Markup(HTML_MARK)}
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'"
        />
        <title>${view.headline} · nodeproof</title>
        ${new Markup(`<style>${STYLES.map(asset).join("")}</style>`)}
      </head>
      <body>
        <nav aria-label="Sections"><b>nodeproof</b>${links}<button id="theme">Light or dark</button></nav>
        <main>${verdict(view)}${sections.map(([, , content]) => content)}</main>
        <footer>
          <small
            >Rendered by nodeproof ${view.results.tool.version} from <a href="results.json">results.json</a>.</small
          >
        </footer>
        <dialog aria-label="Result">
          <form method="dialog"><button>Close</button></form>
          <div></div>
        </dialog>
        ${cards(view)}${new Markup(`<script type="module">${script}</script>`)}
      </body>
    </html>`.source;
}
