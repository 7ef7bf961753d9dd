// Whether two failures are one, by the values that they saw.
import { canonicalJson } from "../../base/text.js";
import type { CaseResult, FailedCheck } from "../../model/results.js";
import { isCatalogued } from "./catalogued.js";

export type Likeness = "same" | "unclear" | "other";
export type Failure = Pick<CaseResult, "outcome" | "problem" | "knownBug">;

/** Two measurements of one fault differ by no more than this factor. */
const NOISE = 1.5;
const NUMBER = /(?<![\d.])(\d+(?:\.\d+)?)(?![\d.]*\d)/;

/** What is new in every run: dates, uids, container ids, the run's namespaces, and the ends of generated names. */
const GENERATED = [
  /\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g,
  /\b[\da-f]{8}([-_][\da-f]{4}){3}[-_][\da-f]{12}\b/g,
  /\b[\da-f]{64}\b/g,
  /\bnodeproof-[\da-f]{6,}(-[\da-f]+\b)*/g,
  /(?<=[a-z]-)[bcdfghj-np-tv-xz24-9]{5}\b/g,
];

/** A number is exact, as a mode or an exit code is, unless it was measured. A fraction always was. */
function areAlike(earlier = "", later = "", isMeasured = false): boolean {
  const partsOf = (text: string): string[] =>
    GENERATED.reduce((rest, pattern) => rest.replace(pattern, "*"), text).split(NUMBER);
  const [was, is] = [partsOf(earlier), partsOf(later)];
  const areNear = (a: string, b: string): boolean =>
    (isMeasured || `${a}${b}`.includes(".")) && Math.max(+a, +b) <= NOISE * Math.min(+a, +b);
  return (
    was.length === is.length &&
    was.every((part, index) => part === is[index] || (index % 2 === 1 && areNear(part, is[index]!)))
  );
}

export function isSameSighting(earlier: FailedCheck, later: FailedCheck): boolean {
  if (!areAlike(earlier.name, later.name)) return false;
  if (earlier.symptom && later.symptom)
    return earlier.symptom === later.symptom && canonicalJson(earlier.facts ?? {}) === canonicalJson(later.facts ?? {});
  return areAlike(earlier.observed, later.observed, later.measured);
}

/** A failure without checks has its values in what was expected and seen, and in its message's first line. */
function readAlike({ problem: was }: Failure, { problem: is }: Failure): boolean {
  return (
    areAlike(was?.expected, is?.expected) &&
    areAlike(was?.actual, is?.actual) &&
    areAlike(was?.message.split("\n")[0], is?.message.split("\n")[0])
  );
}

/** Whether a spec's later failure shows anything that its earlier one did not. */
export function likeness(earlier: Failure, later: Failure): Likeness {
  const [was, is] = [earlier.problem?.checks ?? [], later.problem?.checks ?? []];
  const areKnown = earlier.outcome === "known-bug" && later.outcome === "known-bug";
  if (areKnown && earlier.knownBug?.link !== later.knownBug?.link) return "other";
  if (was.length > 0 && is.length > 0) {
    if (is.some(({ name }) => !was.some((check) => areAlike(check.name, name)))) return areKnown ? "unclear" : "other";
    // The catalogue bounds the values of its bugs. A user's entry may excuse any.
    if (areKnown && isCatalogued(later)) return "same";
    return is.every((check) => was.some((other) => isSameSighting(other, check))) ? "same" : "unclear";
  }
  if (readAlike(earlier, later)) return "same";
  if (is.length === 0) return areKnown ? "unclear" : "other";
  const areComparable = earlier.problem?.actual !== undefined && later.problem?.actual !== undefined;
  return areKnown && (isCatalogued(later) || !areComparable) ? "same" : "unclear";
}
