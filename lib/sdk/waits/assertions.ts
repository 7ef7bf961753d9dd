import assert from "node:assert";
import { syncBuiltinESMExports } from "node:module";
import { sharedState } from "../declare/shared-state.js";

type Assert = (...args: unknown[]) => unknown;

/** `assert()` cannot be wrapped, `ok()` quotes its caller's source, and the harness's own readings use `present()`. */
const UNWATCHED_CALL = /\b(assert|ok|present|import_\w*(assert|strict)\w*\.default)\)?\(/;

function watched(original: Assert): Assert {
  return function (this: unknown, ...args) {
    const check = sharedState.checking.getStore() ?? {};
    check.lastAssertionHeld = false;
    const returned = original.apply(this, args);
    check.lastAssertionHeld = true;
    return returned;
  };
}

/** Makes the assertions of one copy of chai known to the check that they are made in. */
export function watchChai(chai: unknown): void {
  const prototype = (chai as { Assertion?: { prototype: { assert: Assert } } }).Assertion?.prototype;
  if (!prototype || sharedState.watched.has(prototype)) return;
  sharedState.watched.add(prototype);
  prototype.assert = watched(prototype.assert);
}

export function watchNodeAssert(): void {
  for (const methods of [assert, assert.strict] as unknown as Record<string, Assert>[]) {
    for (const [name, method] of Object.entries(methods))
      if (/^[a-z]/.test(name) && !["ok", "strict"].includes(name)) methods[name] = watched(method);
  }
  syncBuiltinESMExports();
}

/** Runs a check, and tells whether it made assertions that held, or only computed its value. */
export async function runCheck<T>(check: () => T | Promise<T>): Promise<{ value: T; asserted: boolean }> {
  const seen: { lastAssertionHeld?: boolean } = {};
  const value = await sharedState.checking.run(seen, check);
  return { value, asserted: seen.lastAssertionHeld ?? UNWATCHED_CALL.test(String(check)) };
}
