import { AssertionError, expect } from "chai";
import type { FailedCheck } from "../../model/results.js";

type Failure = Error & { checks: FailedCheck[] };

function isFailure(error: unknown): error is Failure {
  return error instanceof AssertionError && "checks" in error;
}

/** Marks an error as the failure of these checks and of nothing else. */
export function failureOf<E extends Error>(error: E, checks: FailedCheck[]): E & { checks: FailedCheck[] } {
  return Object.assign(error, { checks });
}

function textOf(observed: unknown): string {
  if (observed === undefined) return "missing";
  return typeof observed === "object" ? JSON.stringify(observed) : `${observed as string | number | boolean}`;
}

/**
 * An assertion with a name: `check("seconds of grace", seconds, (it) => it.to.be.below(8))`. The results record the
 * name and the value of one that fails, so the name should be the same in every run.
 */
export function check(name: string, observed: unknown, assert: (it: Chai.Assertion) => Chai.Assertion): void {
  try {
    assert(expect(observed, name));
  } catch (error) {
    throw error instanceof AssertionError ? failureOf(error, [{ name, observed: textOf(observed) }]) : error;
  }
}

/** Checks every item before it fails, so that one failed check hides no other. Any other error ends it at once. */
export function checkEach<T>(items: Iterable<T>, checkOne: (item: T) => unknown): void {
  const failures: Failure[] = [];
  for (const item of items) {
    try {
      checkOne(item);
    } catch (error) {
      if (!isFailure(error)) throw error;
      failures.push(error);
    }
  }
  const [first, second] = failures;
  if (!first) return;
  if (!second) throw first;
  const message = failures.map((failure) => failure.message).join("; ");
  throw failureOf(
    new AssertionError(message),
    failures.flatMap(({ checks }) => checks),
  );
}
