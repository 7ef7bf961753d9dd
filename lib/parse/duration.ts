import { ParseError, quoted } from "./error.js";

const NANOSECONDS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
const LONGEST = 2 ** 63;

/** Reads a Go duration, such as 1m30s, in milliseconds. */
export function parseDuration(text: string): number {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0;
  let [nanoseconds, length] = [0, 0];
  for (const [term, digits, unit = ""] of unsigned.matchAll(TERM)) {
    nanoseconds += Math.round(Number(digits) * (NANOSECONDS[unit] ?? NaN));
    length += term.length;
  }
  if (length === 0 || length < unsigned.length || nanoseconds > LONGEST) {
    throw new ParseError(
      `${quoted(text)} is not a duration`,
      "Write numbers with the units ms, s, m or h, such as 30s or 1h30m.",
    );
  }
  return (text.startsWith("-") && nanoseconds > 0 ? -nanoseconds : nanoseconds) / 1e6;
}
