import { messageOf } from "../../base/errors.js";
import { poll } from "../../base/poll.js";
import { assertArguments } from "../declare/arguments.js";
import { DeadlineError } from "../declare/failures.js";
import { runningSpec } from "../declare/shared-state.js";
import { assertWait, evaluate, INTERVAL_MS, isAssertion, NotYet, recorded, type Check } from "./record.js";

/** How long a hold lasts. Time in which the node stands still is not counted. */
export type Hold =
  | { seconds: number; until?: undefined }
  | {
      /** Ends once the kubelet has had its chance to do the wrong thing, as by a sync or another run of a probe. */
      until: () => Promise<unknown>;
      /** For how long the hold goes on after that. */
      seconds?: number;
    };

/** Repeats a check for as long as the hold lasts, and once more after it. It fails as soon as an assertion does. */
export function consistently(what: string, check: Check<unknown>, hold: Hold): Promise<void> {
  const { scope } = runningSpec("consistently()");
  const { clock, signal } = scope;
  const { until, seconds: length = until && 0 } = hold ?? {};
  assertWait("consistently()", what, check, length);
  if (until !== undefined) assertArguments("consistently()", "a function", until);
  return recorded(scope, what, async ({ seconds, saw }) => {
    let chance: { at: number } | { error: unknown } | undefined = until ? undefined : { at: clock.now() };
    if (until)
      void Promise.resolve()
        .then(until)
        .then(
          () => (chance = { at: clock.now() }),
          (error: unknown) => (chance = { error }),
        );
    const attempt = async (): Promise<void> => {
      const seen = chance;
      await evaluate(check).catch((error: unknown) => {
        saw(messageOf(error));
        if (!isAssertion(error)) throw error;
        const held = `${seconds().toFixed(0)}${until ? "" : ` of ${length}`} s`;
        const message = `expected that ${what}, which held for only ${held}: ${messageOf(error)}`;
        throw new DeadlineError(message, { cause: error });
      });
      saw("it holds");
      if (seen && "error" in seen) throw seen.error;
    };
    const round = async (): Promise<void> => {
      const isLast = chance !== undefined && "at" in chance && clock.now() >= chance.at + (length ?? 0);
      await attempt();
      if (!isLast) throw new NotYet();
    };
    const isPending = (error: Error): boolean => error instanceof NotYet;
    await poll(round, { patience: Infinity, intervalMs: INTERVAL_MS, signal, isPending });
  });
}
