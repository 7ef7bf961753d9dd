import { messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { failureOf } from "../checks/failed-checks.js";
import { DeadlineError } from "../declare/failures.js";
import { runningSpec, sharedState } from "../declare/shared-state.js";
import { assertWait } from "./record.js";

/**
 * Asserts that work ends within a bound that Kubernetes promises, as a check of this name:
 * `promptly("seconds until the pod is gone", 30, () => pod.untilGone())`. No option stretches the bound, and the waits
 * inside the work last until it has passed.
 */
export async function promptly<T>(name: string, bound: number, work: () => Promise<T>): Promise<T> {
  const { scope } = runningSpec("promptly()");
  assertWait("promptly()", name, work, bound);
  const began = performance.now();
  const seconds = (): number => Math.ceil((performance.now() - began) / 100) / 10;
  const isBroken = (): boolean => seconds() > bound && !pace.settings.isDebugging;
  const breach = (how: string, cause?: unknown): Error =>
    failureOf(new DeadlineError(`${name}: expected at most ${bound}, but ${how}`, { cause }), [
      { name, observed: String(seconds()), measured: true },
    ]);
  const value = await sharedState.promised.run({ isBroken }, work).catch((error: unknown) => {
    const gaveUp = error instanceof Error && error.name === "DeadlineError" && isBroken();
    throw gaveUp ? breach(messageOf(error), error) : error;
  });
  if (isBroken()) throw breach(`it took ${seconds()}`);
  scope.notes.push(`${name}: ${seconds()}, of at most ${bound}.`);
  return value;
}
