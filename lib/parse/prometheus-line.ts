import { ParseError, quoted } from "./error.js";

const BLANKS = /[ \t]*/y;
const WORD = /[^ \t]+/y;
const METRIC_NAME = /[a-zA-Z_:][a-zA-Z0-9_:]*/y;
const LABEL_NAME = /[a-zA-Z_][a-zA-Z0-9_]*/y;
const PLAIN_TEXT = /[^"\\]*/y;
const ESCAPES: Record<string, string> = { n: "\n", "\\": "\\", '"': '"' };

/** Reads one line of the Prometheus text format from left to right. Blanks between its parts are skipped. */
export class LineReader {
  private position = 0;

  constructor(
    private readonly line: string,
    private readonly lineNumber: number,
  ) {}

  fail(cause: string): never {
    throw new ParseError(`line ${this.lineNumber} of the metrics: ${cause}: ${quoted(this.line)}`);
  }

  /** The next character, or undefined at the end of the line. */
  peek(): string | undefined {
    this.match(BLANKS);
    return this.line[this.position];
  }

  /** Consumes the character if it is next. */
  take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.position++;
    return true;
  }

  word(): string | undefined {
    this.peek();
    return this.match(WORD);
  }

  metricName(): string {
    return this.peek() === '"' ? this.string() : (this.match(METRIC_NAME) ?? this.fail("expected a metric name"));
  }

  labelName(): string {
    return this.peek() === '"' ? this.string() : (this.match(LABEL_NAME) ?? this.fail("expected a label name"));
  }

  /** Whether the last part ended at a blank, a brace or the end of the line. */
  atBoundary(): boolean {
    return " \t{".includes(this.line[this.position] ?? " ");
  }

  string(): string {
    if (!this.take('"')) this.fail("expected a quoted value");
    let text = "";
    for (;;) {
      text += this.match(PLAIN_TEXT) ?? "";
      const stop = this.line[this.position++] ?? this.fail("a quote is not closed");
      if (stop === '"') return text;
      text += ESCAPES[this.line[this.position++] ?? ""] ?? this.fail("invalid escape sequence");
    }
  }

  helpText(): string {
    this.peek();
    return this.line.slice(this.position).replace(/\\(.)/g, (escape, letter: string) => ESCAPES[letter] ?? escape);
  }

  private match(pattern: RegExp): string | undefined {
    const start = (pattern.lastIndex = this.position);
    if (!pattern.test(this.line)) return undefined;
    this.position = pattern.lastIndex;
    return this.line.slice(start, this.position);
  }
}
