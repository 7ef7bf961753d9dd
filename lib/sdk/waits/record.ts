// What waits and holds share: how a check is made, and how the report comes to show what it saw.
import { AssertionError } from "chai";
import { redact } from "../../base/redact.js";
import type { WaitRecord } from "../../model/results.js";
import { endedWait } from "../checks/failed-checks.js";
import { assertArguments, assertRanWhole } from "../declare/arguments.js";
import type { SpecScope } from "../declare/scope.js";

const HISTORY_LENGTH = 30;
export const INTERVAL_MS = 700;

export type Check<T> = () => T | Promise<T>;

/** Asks for another attempt. */
export class NotYet extends Error {}

interface Recorder {
  seconds: () => number;
  saw: (text: string) => void;
}

export async function recorded<T>(
  scope: SpecScope,
  what: string,
  wait: (recorder: Recorder) => Promise<T>,
): Promise<T> {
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
    if (error instanceof Error && error !== scope.signal.reason) {
      Reflect.set(error, "stack", `${error.stack}\n${caller}`);
      endedWait(error, what);
    }
    throw error;
  } finally {
    record.seconds = seconds();
    scope.openWaits.delete(record);
  }
}

export function assertWait(caller: string, what: unknown, check: unknown, seconds: unknown): void {
  assertArguments(caller, "text", what);
  assertArguments(caller, "a function", check);
  assertArguments(caller, "a number of seconds", seconds);
}

/** A check is not met while it returns false. */
export async function evaluate<T>(check: Check<T>): Promise<T> {
  const value = await check();
  assertRanWhole("the check", value);
  if (value === false) throw new AssertionError("the check returned false");
  return value;
}

export function isAssertion(error: unknown): boolean {
  return error instanceof Error && error.name === "AssertionError";
}
