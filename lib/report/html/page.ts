import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { fixturePath } from "../../base/paths.js";
import { newsOf } from "../nights/news.js";
import type { View } from "../view/view.js";
import { cost } from "./cost.js";
import { pageData } from "./data.js";
import { fleet } from "./fleet.js";
import { type Content, html, Markup, section } from "./markup.js";
import { matrix, matrixPixels } from "./matrix.js";
import { nights } from "./nights.js";
import { rowsOf } from "./rows.js";
import { runs } from "./runs.js";
import { changes, failures, plots, tolerated } from "./sections.js";
import { timeline } from "./timeline.js";
import { upgrade } from "./upgrade.js";
import { notices, verdict } from "./verdict.js";

export const HTML_MARK = '<meta name="generator" content="nodeproof">';

const STYLES = [
  "page.css",
  "cards.css",
  "tables.css",
  "charts.css",
  "cost.css",
  "nights.css",
  "matrix.css",
  "dialog.css",
];
/** Each after those that it imports. */
const SCRIPTS = ["address.js", "data.js", "keys.js", "filters.js", "dialog.js", "report.js"];

/** The width of the page's content on a large screen, and its margins. */
const [CONTENT_PIXELS, MARGIN_PIXELS] = [1152, 48];

function asset(name: string): string {
  // A browser hashes a script after it has normalised the line ends.
  return readFileSync(fixturePath("report", name), "utf8").replaceAll("\r\n", "\n");
}

/** A page that opens from a file cannot import modules, so they are joined into one. */
function joinedScript(): string {
  return SCRIPTS.map((name) => asset(name).replace(/^import .*\n|^export /gm, "")).join("");
}

function styles(view: View): Markup {
  const width = matrixPixels(view);
  const columns = `@media (min-width: ${width + MARGIN_PIXELS}px) {${asset("matrix-columns.css")}}`;
  return new Markup(`<style>${STYLES.map(asset).join("")}${width <= CONTENT_PIXELS ? columns : ""}</style>`);
}

/** One self-contained page. Its policy lets it load nothing, and run no script but its own. */
export function renderHtml(view: View): string {
  const script = joinedScript();
  const hash = createHash("sha256").update(script).digest("base64");
  const [rows, warnings] = [rowsOf(view), notices(view, "warning")];
  const sections: [id: string, name: string, content: Content][] = [
    ["changes", "Changes", changes(view)],
    ["nights", newsOf(view)?.title ?? "", nights(view)],
    ["nodes", "Nodes", fleet(view)],
    ["failures", "Failures", failures(view)],
    ["upgrade", "Upgrade", upgrade(view)],
    ["cost", "Cost", view.results.qualification && cost(view)],
    ["warnings", "Warnings", warnings.length > 0 && section("warnings", "Warnings", warnings)],
    ["specs", "Specs", rows.length > 0 && matrix(view, rows)],
    ["known", "Known bugs", tolerated(view)],
    ["cost", "Cost", !view.results.qualification && cost(view)],
    ["timeline", "Timeline", timeline(view)],
    ["plots", "Plots", plots(view)],
    ["runs", "Runs", runs(view)],
  ];
  const links = sections.map(([id, name, content]) => content && html`<a href="#${id}">${name}</a>`);
  const main = html`<main>${verdict(view)}${sections.map(([, , content]) => content)}</main>`;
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
        ${styles(view)}
      </head>
      <body>
        <nav aria-label="Sections"><b>nodeproof</b>${links}<button id="theme">Light or dark</button></nav>
        ${main}
        <footer>
          <small
            >Rendered by nodeproof ${view.results.tool.version} from <a href="results.json">results.json</a>.</small
          >
        </footer>
        <dialog aria-label="Result">
          <header><span></span><button id="close">Close</button></header>
          <div id="history" data-keys></div>
          <div id="result"></div>
        </dialog>
        ${pageData(view, rows, Buffer.byteLength(main.source))}${new Markup(`<script type="module">${script}</script>`)}
      </body>
    </html>`.source;
}
