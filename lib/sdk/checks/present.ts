import { AssertionError } from "chai";

/** Asserts that a value is there, and narrows its type. */
export function present<T>(value: T | undefined | null, what: string): T {
  if (value === undefined || value === null) throw new AssertionError(`${what} is missing`);
  return value;
}
