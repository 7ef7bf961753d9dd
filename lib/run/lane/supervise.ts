import { setImmediate } from "node:timers/promises";
import { orAbort, withDeadline } from "../../base/abort.js";
import { sharedState, type RunningSpec } from "../../spec/shared-state.js";

const DRAIN_MS = 3000;

export interface Supervised {
  /** Absent when the body passed. */
  thrown?: { error: unknown };
  /** Whether the body went on after it was aborted. */
  stillRunning: boolean;
}

/** Runs a spec's body under its deadline. An abort of `controller` ends it early, with the abort's reason. */
export async function supervise(
  running: RunningSpec,
  controller: AbortController,
  timeoutSeconds: number,
  body: () => Promise<void>,
): Promise<Supervised> {
  const waitingFor = (): string => [...running.scope.openWaits].map(({ what }) => `"${what}"`).join(" and ");
  const timer = setTimeout(() => {
    const during = waitingFor() && `, while waiting until ${waitingFor()}`;
    controller.abort(new Error(`the spec did not end within its ${timeoutSeconds} s${during}`));
  }, timeoutSeconds * 1000);
  const work = sharedState.running.run(running, body);
  try {
    await orAbort(work, controller.signal);
    // Node reports a rejection that nothing handles only after the current turn.
    await setImmediate();
    controller.signal.throwIfAborted();
    if (waitingFor())
      throw new Error(`the spec ended while it still waited until ${waitingFor()}: an await is missing`);
    return { stillRunning: false };
  } catch (error) {
    const drain = { ms: DRAIN_MS, error: () => new Error("the spec did not stop") };
    const stillRunning = await withDeadline(drain, () => work.catch(() => undefined)).then(
      () => false,
      () => true,
    );
    return { thrown: { error }, stillRunning };
  } finally {
    clearTimeout(timer);
  }
}
