import { NodeproofError } from "../base/errors.js";

/** A text is not in the format that it was read as. */
export class ParseError extends NodeproofError {}

/** Quotes a text for a message, cut short when it is long. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}...` : text);
}

/** What a parser reads, or undefined when the text is not in its format. */
export function tryParse<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof ParseError) return undefined;
    throw error;
  }
}
