import type { PlainObject } from "../base/objects.js";
import type { RunOptions } from "./options.js";
import type { SpecResults } from "./schedule/spec-results.js";
import type { Session } from "./session.js";

/** What every part of a run of specs works with. */
export interface RunContext extends Session {
  options: RunOptions;
  /** The kubelet fields that the user set. */
  userFields: PlainObject;
  results: SpecResults;
}

/** Whether no further spec is to start. */
export function hasStopped({ signal, options, results }: RunContext): boolean {
  return signal.aborted || (options.bail && results.anyWrong());
}
