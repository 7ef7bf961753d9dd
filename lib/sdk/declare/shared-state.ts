import { AsyncLocalStorage } from "node:async_hooks";
import type { Requirements } from "./requirements.js";
import type { SpecScope } from "./scope.js";
import type { TestNode } from "../handles/test-node.js";

export interface RunningSpec {
  scope: SpecScope;
  node: TestNode;
}

interface SharedState {
  /** By the mocha suite or test that declared them. */
  requirements: WeakMap<object, Requirements[]>;
  /** While spec files load: the describe block whose body is running. */
  openSuite?: () => object | undefined;
  isLoadedByNodeproof?: boolean;
  running: AsyncLocalStorage<RunningSpec>;
  /** Inside the check of a wait. */
  checking: AsyncLocalStorage<{ lastAssertionHeld?: boolean }>;
  /** Inside the check of a wait: the paths of the API that it has read. */
  reading: AsyncLocalStorage<string[]>;
  /** Inside the work of `promptly`. */
  promised: AsyncLocalStorage<{ isBroken: () => boolean }>;
  /** The copies of chai whose assertions a check is told of. */
  watched: WeakSet<object>;
}

// A spec in a CommonJS project loads a second copy of this package, and both must see one state.
const KEY = Symbol.for("nodeproof.state");
const holder = globalThis as { [KEY]?: SharedState };

export const sharedState: SharedState = (holder[KEY] ??= {
  requirements: new WeakMap(),
  running: new AsyncLocalStorage(),
  checking: new AsyncLocalStorage(),
  reading: new AsyncLocalStorage(),
  promised: new AsyncLocalStorage(),
  watched: new WeakSet(),
});

export function runningSpec(caller: string): RunningSpec {
  const running = sharedState.running.getStore();
  if (!running) throw new Error(`${caller} works only inside a spec or a hook that \`nodeproof run\` runs`);
  return running;
}
