import { Composer, Lexer, LineCounter, Parser, type CST, type Document } from "yaml";
import { unreadable } from "../../parse/text-file.js";
import { diagnose } from "../../parse/yaml-file.js";
import { MAX_DEPTH, MAX_VALUES, pastLimit } from "./limits.js";

export type LineAt = (offset: number) => number;

/** Comments, blanks and punctuation are tokens too. */
const MAX_TOKENS = 10 * MAX_VALUES;

/** Feeds the parser token by token, to stop at a limit before the rest of the text costs time or stack. */
function* boundedTokens(text: string, file: string, parser: Parser, lineAt: LineAt): Generator<CST.Token> {
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) {
      throw pastLimit(file, lineAt(parser.offset), `nested more than ${MAX_DEPTH} levels deep`);
    }
    if (++count > MAX_TOKENS) throw pastLimit(file, lineAt(parser.offset), `more than ${MAX_TOKENS} YAML tokens`);
  }
  yield* parser.end();
}

/** Parses YAML or JSON into syntax trees whose scalars are still text. `toFileLine` places the text in its file. */
export function parseSyntax(
  text: string,
  file: string,
  toFileLine: (line: number) => number,
): { documents: Document.Parsed[]; lineAt: LineAt } {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt: LineAt = (offset) => toFileLine(lines.linePos(Math.min(offset, text.length - 1)).line);
  const tokens = boundedTokens(text, file, new Parser(lines.addNewLine), lineAt);
  const documents: Document.Parsed[] = [];
  for (const document of new Composer({ schema: "failsafe", uniqueKeys: false }).compose(tokens, true, text.length)) {
    const [error] = document.errors;
    if (error) {
      const { offset, cause, fix } = diagnose(text, error);
      throw unreadable(file, lineAt(offset), cause, fix);
    }
    documents.push(document);
  }
  return { documents, lineAt };
}
