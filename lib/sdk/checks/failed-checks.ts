// Turns whatever failed a spec into checks: a name that is the same in every run, and the value that was seen.
import { inspect } from "node:util";
import { redact } from "../../base/redact.js";
import { shortHash } from "../../base/text.js";
import { steady } from "../../base/volatile.js";
import { failedCheckSchema, type FailedCheck } from "../../model/results.js";

const LONGEST_NAME = 300;
const LONGEST_VALUE = 1000;

/** chai's errors have no field for the label or the kind of assertion. The last verb is taken, as a value may hold one. */
const CHAI_VERB = / (?:not )?to (?:not )?(?:be|have|equal|deeply|deep|include|contain|match|exist|satisfy|throw)\b/g;
const CHAI_BOUND = /\bto (?:not )?(?:be|have a \w+) (?:above|below|at least|at most|within|close to) /;

/** Marks an error as the failure of these checks and of nothing else. */
export function failureOf<E extends Error>(error: E, checks: FailedCheck[]): E & { checks: FailedCheck[] } {
  return Object.assign(error, { checks });
}

/** Tells an error which wait it has ended. Of nested waits, the innermost counts. */
export function endedWait(error: Error, what: string): void {
  if (!Reflect.has(error, "waitedUntil")) Reflect.set(error, "waitedUntil", what);
}

function textOf(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value !== "object") return `${value as string | number | boolean}`;
  if (value instanceof Set || value instanceof Map) return textOf([...value]);
  try {
    return JSON.stringify(value);
  } catch {
    return inspect(value, { breakLength: Infinity });
  }
}

/** What a failed assertion saw. A number that was held against a bound is a measurement. */
export function sightingOf(value: unknown, { message }: Error): Omit<FailedCheck, "name"> {
  const isMeasured = typeof value === "number" && (CHAI_BOUND.test(message) || !Number.isInteger(value));
  return { observed: textOf(value), ...(isMeasured && { measured: true }) };
}

/** The assertion without the value that it saw, such as "the mode: expected it to equal '600'". */
function expectationOf(error: Error): string | undefined {
  const { message } = error;
  if (Reflect.get(error, "code") === "ERR_ASSERTION") {
    const call = `assert ${textOf(Reflect.get(error, "operator"))} ${textOf(Reflect.get(error, "expected"))}`;
    return Reflect.get(error, "generatedMessage") ? call : message.split("\n")[0];
  }
  const subject = /(?:^|: )expected /.exec(message);
  const verb = [...message.matchAll(CHAI_VERB)].at(-1);
  if (!subject || !verb || !("actual" in error)) return undefined;
  const expectation = message.slice(verb.index).replace(/,? but .*/s, "");
  return `${message.slice(0, subject.index + subject[0].length)}it${expectation}`;
}

/** The hash keeps two long values apart. */
function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}… (${shortHash(text, 8)})` : text;
}

/** The named checks that an error, or the one that caused it, says have failed. */
export function namedChecks(error: unknown): FailedCheck[] | undefined {
  if (!(error instanceof Error)) return undefined;
  return failedCheckSchema.array().safeParse(Reflect.get(error, "checks")).data ?? namedChecks(error.cause);
}

/** The checks of any failure. One without a name is named after its wait and its assertion. */
export function checksOf(failure: Error): FailedCheck[] {
  const named = namedChecks(failure);
  if (named) return named;
  let source = failure;
  while (source.name === "DeadlineError" && source.cause instanceof Error) source = source.cause;
  const wait: unknown = Reflect.get(failure, "waitedUntil");
  const expectation = expectationOf(source);
  const name = [wait, expectation].filter((part) => typeof part === "string").join(": ") || "the failure";
  const sighting = expectation ? sightingOf(Reflect.get(source, "actual"), source) : { observed: source.message };
  return [
    {
      name: cut(steady(redact(name)), LONGEST_NAME),
      ...sighting,
      observed: cut(redact(sighting.observed), LONGEST_VALUE),
    },
  ];
}
