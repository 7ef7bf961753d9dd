import { AsyncLocalStorage } from "node:async_hooks";
import type { Requirements } from "./requirements.js";
import type { SpecScope } from "./scope.js";

export interface RunningSpec {
  scope: SpecScope;
  /** What `useNode` stands for. Its class is not named here, because that is built on this state. */
  node: object;
}

interface SharedState {
  /** By the mocha suite or test that declared them. */
  requirements: WeakMap<object, Requirements[]>;
  /** While spec files load: the describe block whose body is running. */
  openSuite?: () => object | undefined;
  isLoadedByNodeproof?: boolean;
  running: AsyncLocalStorage<RunningSpec>;
  /** Inside the check of a wait: the paths of the API that it has read. */
  reading: AsyncLocalStorage<string[]>;
  /** Inside the work of `promptly`. */
  promised: AsyncLocalStorage<{ isBroken: () => boolean }>;
}

// A spec in a CommonJS project loads a second copy of this package, and both must see one state.
const KEY = Symbol.for("nodeproof.state");
const holder = globalThis as { [KEY]?: SharedState };

export const sharedState: SharedState = (holder[KEY] ??= {
  requirements: new WeakMap(),
  running: new AsyncLocalStorage(),
  reading: new AsyncLocalStorage(),
  promised: new AsyncLocalStorage(),
});

export function runningSpec(caller: string): RunningSpec {
  const running = sharedState.running.getStore();
  if (!running) throw new Error(`${caller} works only inside a spec or a hook that \`nodeproof run\` runs`);
  return running;
}
