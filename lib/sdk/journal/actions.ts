import { inspect } from "node:util";
import { shellQuote } from "../../base/text.js";
import { assertArguments } from "../declare/arguments.js";
import { partsOf, type JournalStep } from "./journal.js";

export type ProbeType = "startup" | "liveness" | "readiness";

/** One thing that a journaled container, its hook, its probe or its server does. */
export type Action =
  /** Adds the step "CONTAINER WORDS" to the journal. */
  | { say: string }
  /** Waits this many seconds. */
  | { sleep: number }
  /** Waits for a step of any container of the pod. */
  | { await: JournalStep }
  /** Waits until the spec has called `pod.journal.tell()` for this container. */
  | "await tell"
  /** Ends the container, or the hook, with this code. */
  | { exit: number }
  /** Gives one of the container's probes new results from its next run on. */
  | { switch: ProbeType; results: string }
  /** Sets the answer of a route. */
  | { status: number; location?: string }
  /** Chooses by whether a step has happened, such as `["main starts", 2]`. */
  | { if: JournalStep; then?: Actions; else?: Actions }
  /** Anything else, as a busybox script. It can call `say WORDS`. */
  | { sh: string };

/** One action, or several in turn. */
export type Actions = Action | readonly Action[];

/** What `pod.journal.tell()` adds to the journal. */
export const TOLD = "is told to go on";

export function assertResults(results: string): void {
  if (!/^[+-]+$/.test(results))
    throw new TypeError(`a probe's results are signs such as "++-", not ${inspect(results)}`);
}

/** A script that switches a probe. The probe takes the file whole or not at all. */
export function switching(probe: string, results: string): string {
  assertResults(results);
  const file = `"$FOLDER/signs.$POD.$NAME."${shellQuote(probe)}`;
  return `echo ${results} >${file}.new; mv ${file}.new ${file}.switched`;
}

function happened(step: JournalStep): string {
  const [words, time] = partsOf(step);
  return `happened ${shellQuote(words)} ${time}`;
}

function numberIn(action: string, value: number): number {
  assertArguments(`the action "${action}"`, "a finite number", value);
  return value;
}

function scriptOfOne(action: Action): string {
  if (action === "await tell") return `happened "$NAME ${TOLD}" 1 tick`;
  if (typeof action === "object" && action !== null) {
    if ("say" in action) return `say ${shellQuote(action.say.replaceAll("\n", " "))}`;
    if ("sleep" in action) return `pause ${Math.round(1000 * numberIn("sleep", action.sleep))}`;
    if ("await" in action) return `${happened(action.await)} tick`;
    if ("exit" in action) return `exit ${numberIn("exit", action.exit)}`;
    if ("switch" in action) return switching(action.switch, action.results);
    if ("status" in action)
      return `status=${numberIn("status", action.status)} location=${shellQuote(action.location ?? "")}`;
    if ("if" in action)
      return `if ${happened(action.if)}; then ${scriptOf(action.then)}\nelse ${scriptOf(action.else)}\nfi`;
    if ("sh" in action) return action.sh;
  }
  throw new TypeError(`a journaled container needs an action such as { exit: 0 }, not ${inspect(action)}`);
}

/** The shell commands of some actions. The caller ends their last line. */
export function scriptOf(actions: Actions = []): string {
  return [actions].flat().map(scriptOfOne).join("\n") || ":";
}
