import { printable } from "../view/text.js";

/** HTML that is safe to insert. Only the `html` tag and the page's own assets make one. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const compacted = new WeakMap<TemplateStringsArray, string[]>();

/** A template whose values are all escaped, unless they are Markup already. Its own indentation is dropped. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  const parts = compacted.get(strings) ?? strings.map((part) => part.replace(/\s*\n\s*/g, " "));
  compacted.set(strings, parts);
  return new Markup(parts.reduce((source, part, index) => source + render(values[index - 1]) + part));
}

export function section(id: string, title: string, body: Content): Markup {
  return html`<section id="${id}" aria-labelledby="${id}-title">
    <h2 id="${id}-title">${title}</h2>
    ${body}
  </section>`;
}

export function folded(summary: string, body: Content): Markup {
  return html`<details class="panel">
    <summary>${summary}</summary>
    ${body}
  </details>`;
}

/** On a phone, the cells of a table with many columns stand under each other, each with its column's name. */
export function table(head: string[], rows: Content[][]): Markup {
  const isWide = head.length > 3;
  const heads = head.map((cell) => html`<th scope="col">${cell}</th>`);
  const body = rows.map(
    (row) =>
      html`<tr>
        ${row.map((cell, index) => html`<td${isWide && html` data-label="${head[index]}"`}>${cell}</td>`)}
      </tr>`,
  );
  return html`<div class="scroll">
    <table class="${isWide && "wide"}">
      <thead>
        <tr>
          ${heads}
        </tr>
      </thead>
      <tbody>
        ${body}
      </tbody>
    </table>
  </div>`;
}
