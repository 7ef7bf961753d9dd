import { styleText } from "node:util";
import type { Outcome } from "../../model/results.js";

/** Where console reports go: standard output, or a test's stream. */
export type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

type Style = "red" | "green" | "yellow" | "magenta" | "dim" | "bold";

export const OUTCOME_STYLES: Record<Outcome, Style> = {
  passed: "green",
  failed: "red",
  error: "magenta",
  skipped: "dim",
  flaky: "yellow",
  "known-bug": "yellow",
  warning: "yellow",
};

export function isInteractive(output: Output): boolean {
  return output.isTTY === true && process.env.TERM !== "dumb" && !process.env.CI;
}

export function paint(output: Output, style: Style, text: string): string {
  return isInteractive(output) && !process.env.NO_COLOR ? styleText(style, text) : text;
}

/** GitHub Actions obeys a line that begins with "::", and "##[" anywhere. A title or a pod's text must not do that. */
export function defuse(text: string): string {
  return text.replace(/^((?:[^\S\r\n]|\x85)*):(?=:)/gm, "$1: ").replaceAll("##[", "## [");
}

/** For text of which a part may be somebody else's. */
export function print(text: string, output: Output = process.stdout): void {
  output.write(`${defuse(text)}\n`);
}
