import { AssertionError, expect } from "chai";
import { checksOf, failureOf, sightingOf } from "./failed-checks.js";

/**
 * An assertion with a name: `check("seconds of grace", seconds, (it) => it.to.be.below(8))`. The results record the
 * name and the value of one that fails, so the name should be the same in every run.
 */
export function check(name: string, observed: unknown, assert: (it: Chai.Assertion) => Chai.Assertion): void {
  try {
    assert(expect(observed, name));
  } catch (error) {
    throw error instanceof AssertionError ? failureOf(error, [{ name, ...sightingOf(observed, error) }]) : error;
  }
}

/** Checks every item before it fails, so that one failed check hides no other. Any other error ends it at once. */
export function checkEach<T>(items: Iterable<T>, checkOne: (item: T) => unknown): void {
  const failures: Error[] = [];
  for (const item of items) {
    try {
      checkOne(item);
    } catch (error) {
      if (!(error instanceof AssertionError)) throw error;
      failures.push(error);
    }
  }
  const [first, second] = failures;
  if (!first) return;
  if (!second) throw first;
  const message = failures.map((failure) => failure.message).join("; ");
  throw failureOf(new AssertionError(message), failures.flatMap(checksOf));
}
