import { HostError, messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { poll } from "../../base/poll.js";
import { isKubeletDenial, isKubeletServerError, isRefusedForGood } from "../../kube/api-error.js";
import { DeadlineError, isTransportError, PodEnded } from "../declare/failures.js";
import type { SpecScope } from "../declare/scope.js";
import { runningSpec, sharedState } from "../declare/shared-state.js";
import { assertWait, evaluate, INTERVAL_MS, isAssertion, NotYet, recorded, type Check } from "./record.js";

const DEFAULT_SECONDS = 60;
/** An old kubelet fills in the status of a pod that it has rejected in a second write. */
const SETTLED_SECONDS = 2;

export interface Patience {
  /** How many seconds to wait on an ordinary host. It stretches, so a bound that Kubernetes promises is for `promptly`. */
  within?: number;
}

/**
 * Repeats a check until its assertions hold, and returns what it returns. A kubelet that does not answer is waited
 * for too; any other error ends the wait at once.
 */
export function eventually<T>(what: string, check: Check<T>, { within = DEFAULT_SECONDS }: Patience = {}): Promise<T> {
  const { scope } = runningSpec("eventually()");
  assertWait("eventually()", what, check, within);
  return repeated(scope, what, check, { within, intervalMs: INTERVAL_MS });
}

/** Like `eventually`, for a check of one API object, which is made as soon as that changes. */
export async function eventuallyOf<State, T>(
  what: string,
  follower: { next: (patienceMs: number) => Promise<State>; close: () => void },
  check: (state: State) => T,
  { within = DEFAULT_SECONDS }: Patience = {},
): Promise<T> {
  const { scope } = runningSpec("eventually()");
  assertWait("eventually()", what, check, within);
  try {
    const checkNext = async (): Promise<T> => check(await follower.next(INTERVAL_MS * pace.slowdown));
    return await repeated(scope, what, checkNext, { within, intervalMs: 1 });
  } finally {
    follower.close();
  }
}

function isPending(error: unknown): boolean {
  // A kubelet may let the API server in once its cache of a denial has expired, and has no figures just after a start.
  if (isKubeletDenial(error) || isKubeletServerError(error)) return true;
  return isAssertion(error) || (isTransportError(error) && !isRefusedForGood(error));
}

/** A check that has read nothing but rejected pods will see the same for ever. */
function assertHope({ clock }: SpecScope, what: string, read: { paths: string[]; at: number }, error: unknown): void {
  const rejections = read.paths.map((path) => clock.starts.rejectionOf(path, read.at - SETTLED_SECONDS));
  const [first] = rejections;
  if (!first || rejections.includes(undefined)) return;
  const why = `the kubelet rejected pod ${first.name}: ${first.reason}: ${first.message}`;
  const hopeless = new PodEnded(`expected that ${what}, but ${why}; last saw: ${messageOf(error)}`);
  throw Object.assign(hopeless, { cause: error });
}

function repeated<T>(
  scope: SpecScope,
  what: string,
  check: Check<T>,
  { within, intervalMs }: { within: number; intervalMs: number },
): Promise<T> {
  const { signal, clock } = scope;
  const isPatienceUp = clock.patience(within);
  // Inside `promptly`, its bound takes the place of patience.
  const isOver = sharedState.promised.getStore()?.isBroken ?? isPatienceUp;
  return recorded(scope, what, async ({ seconds, saw }) => {
    const attempt = async (): Promise<T> => {
      const read = { paths: [], at: clock.now() };
      const isLast = isOver();
      try {
        return await sharedState.reading.run(read.paths, () => evaluate(check));
      } catch (error) {
        saw(messageOf(error));
        if (signal.aborted || !isPending(error)) throw error;
        assertHope(scope, what, read, error);
        if (!isLast) throw new NotYet();
        const message = `waited ${seconds().toFixed(0)} s until ${what}; last saw: ${messageOf(error)}`;
        throw isTransportError(error) ? new HostError(message) : new DeadlineError(message, { cause: error });
      }
    };
    return poll(attempt, { patience: Infinity, intervalMs, signal, isPending: (error) => error instanceof NotYet });
  });
}
