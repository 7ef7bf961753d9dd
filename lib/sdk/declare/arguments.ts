import { inspect, types } from "node:util";

const KINDS = {
  text: (value: unknown) => typeof value === "string",
  "a finite number": (value: unknown) => Number.isFinite(value),
  "a number of seconds": (value: unknown) => typeof value === "number" && value >= 0,
  "a function": (value: unknown) => typeof value === "function",
  '"bytes" or "count"': (value: unknown) => value === "bytes" || value === "count",
};

/** Specs run without a check of their types, and a wrong value must be the spec's error, not the node's or the report's. */
export function assertArguments(caller: string, kind: keyof typeof KINDS, ...values: unknown[]): void {
  for (const value of values) {
    if (!KINDS[kind](value)) throw new TypeError(`${caller} needs ${kind}, not ${inspect(value, { depth: 0 })}`);
  }
}

/** Calling a generator runs none of its code. */
export function assertRan(what: string, returned: unknown): void {
  if (types.isGeneratorObject(returned))
    throw new TypeError(`${what} is a generator, whose code never runs: make it an async function`);
}

/** The same for a body whose code is all in the function that it returns. */
export function assertRanWhole(what: string, returned: unknown): void {
  assertRan(what, returned);
  if (typeof returned === "function") throw new TypeError(`${what} returned a function, which nothing calls`);
}
