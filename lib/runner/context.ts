import type { PlainObject } from "../base/objects.js";
import type { EngineFacts } from "../providers/kind/engine/engine.js";
import type { ImageContext } from "../providers/kind/image/store.js";
import type { Emit } from "../model/events.js";
import type { SpecResults } from "./schedule/spec-results.js";
import type { RunOptions } from "./options.js";

/** What every part of a run works with. */
export interface RunContext extends ImageContext {
  facts: EngineFacts;
  options: RunOptions;
  /** The kubelet fields that the user set. */
  userFields: PlainObject;
  emit: Emit;
  warn: (text: string) => void;
  results: SpecResults;
  reportFolder: string;
}

export function hasBailed({ options, results }: RunContext): boolean {
  return options.bail && results.anyWrong();
}
