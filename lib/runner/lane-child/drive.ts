import type Mocha from "mocha";
import { messageOf } from "../../base/errors.js";
import { assertRan, assertRanWhole } from "../../sdk/declare/arguments.js";
import type { LoadedSpec } from "./load.js";

type HookKind = "beforeAll" | "beforeEach" | "afterEach" | "afterAll";

export class Skipped extends Error {}

/** mocha keeps the state of a run on the test or the hook, and the lanes of one process may run the same spec at once. */
function forOneRun<T extends Mocha.Runnable>(runnable: T): T {
  return Object.create(runnable) as T;
}

function hooksOf(suites: Mocha.Suite[], kind: HookKind): Mocha.Hook[] {
  return suites
    .flatMap((suite) => (suite as unknown as { getHooks(kind: HookKind): Mocha.Hook[] }).getHooks(kind))
    .map(forOneRun);
}

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(messageOf(thrown));
}

/** mocha drops what a body returns, and what it throws after `done`. So it is given a body that keeps both. */
async function run(runnable: Mocha.Runnable, test: Mocha.Test): Promise<void> {
  const body = runnable.fn as ((...args: unknown[]) => unknown) | undefined;
  const errors: unknown[] = [];
  let returned: unknown;
  runnable.fn = function (this: unknown, ...args: unknown[]): unknown {
    try {
      return (returned = body?.apply(this, args));
    } catch (error) {
      // this.skip() throws too.
      if (!runnable.pending) errors.push(error || new Error(`it threw ${messageOf(error)}`));
      throw error;
    }
  };
  if (runnable.ctx) runnable.ctx.currentTest = test;
  const reported = await new Promise((resolve) => runnable.run(resolve));
  // Through these, mocha would keep the spec's node and last scrapes for as long as the process lives.
  for (const field of ["fn", "callback", "timer"]) Reflect.deleteProperty(runnable, field);
  if (reported && !runnable.pending) errors.unshift(reported);
  if (errors.length > 0) throw asError(errors[0]);
  if (runnable.pending) throw new Skipped("the spec called this.skip()");
  // A body that has called `done` may still be running.
  const value = await returned;
  if (runnable === test) assertRanWhole("the spec", value);
  else assertRan("a hook", value);
}

/**
 * Runs one spec with all the hooks around it, `before` and `after` too, since its neighbours may be on other nodes.
 * mocha's own runner is not used: it owns the process's uncaught errors, and drops specs after a failed hook.
 */
export async function driveSpec({ test: declared, suites }: LoadedSpec): Promise<void> {
  const test = forOneRun(declared);
  const inward = [...hooksOf(suites, "beforeAll"), ...hooksOf(suites, "beforeEach"), test];
  const outward = (["afterEach", "afterAll"] as const).flatMap((kind) => hooksOf(suites.toReversed(), kind));
  const errors: unknown[] = [];
  try {
    for (const runnable of inward) await run(runnable, test);
  } catch (error) {
    errors.push(error);
  }
  for (const hook of outward) await run(hook, test).catch((error: unknown) => errors.push(error));
  if (errors.length > 0) throw errors.find((error) => !(error instanceof Skipped)) ?? errors[0];
}
