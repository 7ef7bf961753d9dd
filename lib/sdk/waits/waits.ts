import { AssertionError } from "chai";
import { HostError, messageOf } from "../../base/errors.js";
import { poll } from "../../base/poll.js";
import { redact } from "../../base/redact.js";
import { policyRefusal } from "../../kube/api-error.js";
import { slowdownAt } from "../../kubelet/clocks.js";
import type { WaitRecord } from "../../model/results.js";
import { assertArguments, assertRanWhole } from "../declare/arguments.js";
import { runCheck } from "./assertions.js";
import { DeadlineError, isTransportError } from "../declare/failures.js";
import type { SpecScope } from "../declare/scope.js";
import { runningSpec } from "../declare/shared-state.js";

const DEFAULT_SECONDS = 60;
/** With its own clocks, the kubelet takes up to two minutes to measure a volume, and as long to notice one. */
const REAL_TIME_EXTRA_SECONDS = 360;
const HISTORY_LENGTH = 30;
const INTERVAL_MS = 700;

type Check<T> = () => T | Promise<T>;

interface Recorder {
  seconds: () => number;
  saw: (text: string) => void;
}

async function recorded<T>(scope: SpecScope, what: string, wait: (recorder: Recorder) => Promise<T>): Promise<T> {
  // A check runs from a timer, so its errors do not know which line of the spec waits.
  const caller = new Error().stack;
  const record: WaitRecord = { what, seconds: 0, met: false, history: [] };
  const began = Date.now();
  const seconds = (): number => (Date.now() - began) / 1000;
  const saw = (text: string): void => {
    const sighting = redact(text).slice(0, 400);
    if (record.history.at(-1)?.saw === sighting) return;
    if (record.history.length === HISTORY_LENGTH) record.history.splice(HISTORY_LENGTH / 2, 1);
    record.history.push({ afterSeconds: seconds(), saw: sighting });
  };
  scope.waits.push(record);
  scope.openWaits.add(record);
  scope.showActivity(what);
  try {
    const result = await wait({ seconds, saw });
    record.met = true;
    return result;
  } catch (error) {
    if (error instanceof Error && error !== scope.signal.reason)
      Reflect.set(error, "stack", `${error.stack}\n${caller}`);
    throw error;
  } finally {
    record.seconds = seconds();
    scope.openWaits.delete(record);
  }
}

function assertWait(caller: string, what: unknown, check: unknown, seconds: unknown): void {
  assertArguments(caller, "text", what);
  assertArguments(caller, "a function", check);
  assertArguments(caller, "a number of seconds", seconds);
}

/** A check that only computes a condition is not met while that is false. */
async function evaluate<T>(check: Check<T>): Promise<T> {
  const { value, asserted } = await runCheck(check);
  assertRanWhole("the check", value);
  if (value === false && !asserted) throw new AssertionError("the check returned false");
  return value;
}

function intervalOf({ pace }: SpecScope): number {
  return INTERVAL_MS * slowdownAt(pace.timeoutScale);
}

/** A policy does not change its mind. The kubelet's own 403 may, while its authorizer's cache expires. */
function isForGood(error: unknown): boolean {
  return /\bis forbidden: |pods\/exec answered|denied/.test(policyRefusal(error) ?? "");
}

function isAssertion(error: unknown): boolean {
  return error instanceof Error && error.name === "AssertionError";
}

/**
 * Repeats a check until its assertions hold, and returns what it returns. A kubelet that does not answer is waited
 * for too; any other error ends the wait at once. `within` is in seconds.
 */
export function eventually<T>(
  what: string,
  check: Check<T>,
  { within = DEFAULT_SECONDS }: { within?: number } = {},
): Promise<T> {
  const { scope } = runningSpec("eventually()");
  assertWait("eventually()", what, check, within);
  return repeated(scope, what, check, { within, intervalMs: intervalOf(scope) });
}

/** Like `eventually`, for a check of one API object, which is made as soon as that changes. */
export async function eventuallyOf<State, T>(
  what: string,
  follower: { next: (patienceMs: number) => Promise<State>; close: () => void },
  check: (state: State) => T,
  { within = DEFAULT_SECONDS }: { within?: number } = {},
): Promise<T> {
  const { scope } = runningSpec("eventually()");
  assertWait("eventually()", what, check, within);
  try {
    const checkNext = async (): Promise<T> => check(await follower.next(intervalOf(scope)));
    return await repeated(scope, what, checkNext, { within, intervalMs: 1 });
  } finally {
    follower.close();
  }
}

function repeated<T>(
  scope: SpecScope,
  what: string,
  check: Check<T>,
  { within, intervalMs }: { within: number; intervalMs: number },
): Promise<T> {
  const { signal, pace } = scope;
  const timeoutMs = (within + (pace.realTime ? REAL_TIME_EXTRA_SECONDS : 0)) * pace.timeoutScale * 1000;
  const isPending = (error: unknown): boolean => isAssertion(error) || (isTransportError(error) && !isForGood(error));
  return recorded(scope, what, async ({ seconds, saw }) => {
    const attempt = async (): Promise<T> => {
      try {
        return await evaluate(check);
      } catch (error) {
        saw(messageOf(error));
        throw error;
      }
    };
    try {
      return await poll(attempt, { timeoutMs, intervalMs, signal, isPending });
    } catch (error) {
      if (signal.aborted || !isPending(error)) throw error;
      const message = `waited ${seconds().toFixed(0)} s until ${what}; last saw: ${messageOf(error)}`;
      throw isAssertion(error) ? new DeadlineError(message, { cause: error }) : new HostError(message);
    }
  });
}

class StillHolding extends Error {}

/** Repeats a check for `seconds`, and once more after them. It fails as soon as an assertion does. */
export function consistently(what: string, check: Check<unknown>, options: { seconds: number }): Promise<void> {
  const { scope } = runningSpec("consistently()");
  assertWait("consistently()", what, check, options?.seconds);
  return recorded(scope, what, async ({ seconds, saw }) => {
    const attempt = async (): Promise<void> => {
      const isLast = seconds() >= options.seconds;
      await evaluate(check);
      saw("it holds");
      if (!isLast) throw new StillHolding();
    };
    try {
      const isPending = (error: Error): boolean => error instanceof StillHolding;
      await poll(attempt, { timeoutMs: Infinity, intervalMs: intervalOf(scope), signal: scope.signal, isPending });
    } catch (error) {
      saw(messageOf(error));
      if (!isAssertion(error)) throw error;
      const held = `${seconds().toFixed(0)} of ${options.seconds} s`;
      throw new DeadlineError(`expected that ${what}, which held for only ${held}: ${messageOf(error)}`, {
        cause: error,
      });
    }
  });
}
