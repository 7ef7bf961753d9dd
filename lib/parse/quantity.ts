import { ParseError, quoted } from "./error.js";

const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

function valueOf(text: string): number {
  const [, digits, binary, exponent, decimal = ""] = QUANTITY.exec(text) ?? [];
  if (digits === undefined) return NaN;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  // Scaling in the text rounds once, so that 700m and 0.7 are the same number.
  return Number(`${digits}e${exponent ?? POWERS_OF_TEN[decimal] ?? 0}`);
}

/** Reads a Kubernetes quantity, such as 500m or 1.5Gi, in its base unit. */
export function parseQuantity(text: string | number): number {
  const value = typeof text === "number" ? text : valueOf(text);
  if (Number.isFinite(value)) return value;
  throw new ParseError(
    `${quoted(String(text))} is not a quantity`,
    "Write a number and one of the suffixes m, k, M, G, T, Ki, Mi, Gi or Ti, such as 500m or 512Mi.",
  );
}
