import { isNode, parseDocument, type YAMLError } from "yaml";
import { InputError, messageOf } from "../base/errors.js";
import { lineAt, type TextFile } from "./text-file.js";

const INDENT_FIX = "Indent with spaces.";
const FIXES: Record<string, string> = {
  TAB_AS_INDENT: INDENT_FIX,
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation here, and put a value that holds ": " in quotes.',
  MULTIPLE_DOCS: "Remove the line of --- and join the two parts.",
  DUPLICATE_KEY: "Keep one.",
};

/** Text that is often copied along with a file. It confuses the parser some lines away from where it stands. */
const STRAY_TEXT: [pattern: RegExp, cause: string, fix: string][] = [
  [/^```/m, "a Markdown code fence", "Remove the lines of backticks."],
  [/^ *\/[/*]/m, "a comment that neither YAML nor JSON allows", "Remove it, or begin it with #."],
];

/** Where a syntax error comes from, in words for the one who typed it. */
export function diagnose(text: string, error: YAMLError): { offset: number; cause: string; fix: string } {
  const [pattern, stray, remedy = ""] = STRAY_TEXT.find(([candidate]) => candidate.test(text)) ?? [];
  if (pattern && stray) return { offset: text.search(pattern), cause: stray, fix: remedy };
  const [offset] = error.pos;
  // JSON may be indented with tabs.
  const isAfterTab = !/^\s*[[{]/.test(text) && /^ *\t/.test(text.slice(text.lastIndexOf("\n", offset) + 1));
  if (isAfterTab) return { offset, cause: "not valid YAML: a tab in the indentation", fix: INDENT_FIX };
  const message = error.code === "MULTIPLE_DOCS" ? "there is a second document" : error.message.slice(0, 200);
  const fix = FIXES[error.code] ?? "Check the indentation, quotes and brackets on this line and the one before.";
  return { offset, cause: `not valid YAML or JSON: ${message}`, fix };
}

/** The value of a file that holds one YAML or JSON document. */
export function parseYamlFile({ name, text }: TextFile): unknown {
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const { offset, cause, fix } = diagnose(text, error);
    throw new InputError(`${name} cannot be read at line ${lineAt(text, offset)}: ${cause}`, fix);
  }
  try {
    return document.toJS();
  } catch (error) {
    throw new InputError(`${name} cannot be read: ${messageOf(error)}`, "Put a value that begins with * in quotes.");
  }
}

/** The line of the value at a path, or of the nearest one around it that exists. */
export function lineOfPath({ text }: TextFile, path: PropertyKey[]): number {
  const document = parseDocument(text, { merge: true });
  const nodes = path.map((_key, index) => document.getIn(path.slice(0, index + 1), true));
  return lineAt(text, nodes.filter(isNode).at(-1)?.range?.[0] ?? 0);
}
