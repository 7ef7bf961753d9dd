import { isAlias, isMap, isScalar, visit, type Alias, type Document, type Node, type Scalar, type YAMLMap } from "yaml";
import { quoted } from "../../parse/error.js";
import { unreadable } from "../../parse/text-file.js";
import type { Budget } from "./limits.js";
import { Located } from "./located.js";
import { plainScalar } from "./yaml-scalar.js";
import { parseSyntax, type LineAt } from "./yaml-syntax.js";

/** Turns one syntax tree into located values, expanding aliases and `<<` within the file's budget. */
class Expansion {
  private readonly targets = new Map<Alias, Node | undefined>();

  constructor(
    document: Document,
    private readonly lineAt: LineAt,
    private readonly budget: Budget,
  ) {
    const anchors = new Map<string, Node>();
    visit(document, {
      Alias: (_key, alias) => void this.targets.set(alias, anchors.get(alias.source)),
      Value: (_key, node) => void (node.anchor && anchors.set(node.anchor, node)),
    });
  }

  lineOf(node: unknown): number {
    return this.lineAt((node as Node | null)?.range?.[0] ?? 0);
  }

  expand(node: Node | null, line: number, depth: number): Located {
    this.budget.spend(line, depth, isScalar(node) ? String(node.value).length : 0);
    if (node === null) return Located.scalar(null, line);
    if (isAlias(node)) {
      const target = this.targets.get(node);
      if (target) return this.expand(target, line, depth);
      const fix = "Define the anchor above, or put the value in quotes.";
      throw unreadable(this.budget.file, line, `the alias ${quoted(`*${node.source}`)} has no anchor`, fix);
    }
    if (isScalar(node)) return this.scalar(node, line);
    if (isMap(node)) return this.map(node, line, depth);
    const items = node.items.map((item) => this.expand(item as Node, this.lineOf(item), depth + 1));
    return Located.list(items, line);
  }

  private scalar(node: Scalar, line: number): Located {
    const text = node.source ?? "";
    const isTyped = node.tag ? /:(int|bool|float|null)$/.test(node.tag) : node.type === "PLAIN";
    const firstLine = node.type === "BLOCK_LITERAL" ? this.lineOf(node) + 1 : undefined;
    return Located.scalar(isTyped ? plainScalar(text) : text, line, { text, firstLine });
  }

  private map(node: YAMLMap, line: number, depth: number): Located {
    const own = new Map<string, Located>();
    let merged: [string, Located][] = [];
    for (const pair of node.items) {
      const keyLine = this.lineOf(pair.key);
      const key = this.expand(pair.key as Node | null, keyLine, depth + 1).spelling?.text;
      if (key === undefined) {
        const fix = "If this is a template, fill in its {{ }} first.";
        throw unreadable(this.budget.file, keyLine, "a key must be a word, not a list or a mapping", fix);
      }
      const value = this.expand(pair.value as Node | null, keyLine, depth + 1);
      const earlier = own.get(key);
      if (earlier) {
        const fix = key === "kind" || key === "apiVersion" ? "Put a line of --- between two documents." : "Keep one.";
        throw unreadable(this.budget.file, keyLine, `${quoted(key)} is already set on line ${earlier.line}`, fix);
      }
      const bases = value.isMap ? [value] : value.items;
      if (key === "<<" && bases.length > 0) merged = bases.toReversed().flatMap((base) => base.entries);
      else own.set(key, value);
    }
    return Located.map([...merged, ...own], line);
  }
}

function readDocuments(text: string, budget: Budget, toFileLine: (line: number) => number): Located[] {
  const { documents, lineAt } = parseSyntax(text, budget.file, toFileLine);
  return documents
    .map((document) => {
      const expansion = new Expansion(document, lineAt, budget);
      return expansion.expand(document.contents, expansion.lineOf(document.contents), 0);
    })
    .filter(({ value }) => value !== null);
}

/** The documents of a file, without the empty ones. */
export function readYaml(text: string, budget: Budget): Located[] {
  return readDocuments(text, budget, (line) => Math.max(line, 1));
}

/** The documents inside a string, such as a patch. Outside a `|` block they all count as on the string's own line. */
export function readEmbeddedYaml(holder: Located, budget: Budget): Located[] {
  const firstLine = holder.spelling?.firstLine;
  const text = holder.textAt().replaceAll("\r\n", "\n");
  return readDocuments(text, budget, (line) => (firstLine ? firstLine + Math.max(line, 1) - 1 : holder.line));
}
