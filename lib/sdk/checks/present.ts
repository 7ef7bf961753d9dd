import { AssertionError } from "chai";
import { steady } from "../../base/volatile.js";
import { failureOf } from "./failed-checks.js";

/** Asserts that a value is there, and narrows its type. */
export function present<T>(value: T | undefined | null, what: string): T {
  if (value === undefined || value === null)
    throw failureOf(new AssertionError(`${what} is missing`), [
      { name: `${steady(what)} is there`, observed: "missing" },
    ]);
  return value;
}
