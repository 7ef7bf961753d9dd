import type Mocha from "mocha";
import { messageOf } from "../../base/errors.js";
import type { LoadedSpec } from "./load.js";

type HookKind = "beforeAll" | "beforeEach" | "afterEach" | "afterAll";

export class Skipped extends Error {}

function hooksOf(suites: Mocha.Suite[], kind: HookKind): Mocha.Hook[] {
  return suites.flatMap((suite) => (suite as unknown as { getHooks(kind: HookKind): Mocha.Hook[] }).getHooks(kind));
}

function run(runnable: Mocha.Runnable, test: Mocha.Test): Promise<void> {
  return new Promise((resolve, reject) => {
    (runnable as Mocha.Runnable & { reset(): void }).reset();
    if (runnable.ctx) runnable.ctx.currentTest = test;
    runnable.run((error?: unknown) => {
      if (runnable.pending) reject(new Skipped("the spec called this.skip()"));
      else if (error) reject(error instanceof Error ? error : new Error(messageOf(error)));
      else resolve();
    });
  });
}

/**
 * Runs one spec with all the hooks around it, `before` and `after` too, since its neighbours may be on other nodes.
 * mocha's own runner is not used: it owns the process's uncaught errors, and drops specs after a failed hook.
 */
export async function driveSpec({ test, suites }: LoadedSpec): Promise<void> {
  const inward = [...hooksOf(suites, "beforeAll"), ...hooksOf(suites, "beforeEach"), test];
  const outward = (["afterEach", "afterAll"] as const).flatMap((kind) => hooksOf(suites.toReversed(), kind));
  const errors: unknown[] = [];
  try {
    for (const runnable of inward) await run(runnable, test);
  } catch (error) {
    errors.push(error);
  }
  for (const hook of outward) await run(hook, test).catch((error: unknown) => errors.push(error));
  // this.skip() leaves its mark, which would skip a repeat unseen.
  for (const runnable of [...inward, ...outward]) runnable.pending = false;
  if (errors.length > 0) throw errors.find((error) => !(error instanceof Skipped)) ?? errors[0];
}
