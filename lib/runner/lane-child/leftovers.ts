import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

/** The kinds of Node's resources that call back when they are done. Servers and watchers never are. */
const WORK = /^(Timeout|Immediate|FSREQ\w+|FILEHANDLECLOSEREQ|\w+REQWRAP|(QUERY|TCP|PIPE|PROCESS)WRAP|WORKER)$/;
const STEP_MS = 5;
const LAST_WORDS_MS = 500;
const SIGKILL = 9;

/** Node has no public way to make a timer due, or to reach the process behind a handle. */
interface Resource {
  hasRef?: () => boolean | undefined;
  _destroyed?: boolean;
  _idleTimeout?: number;
  refresh?: () => void;
  kill?: (signal: number) => void;
}

interface Leftover {
  spec: Leftovers;
  type: string;
  resource: Resource;
  /** Of a timer: its delay, and when it is due by a clock that includes the skipped time. */
  delay: number;
  due: number;
}

// Node opens these on first use, which would make them the work of the first spec that prints.
void [process.stdout, process.stderr];

const owner: AsyncLocalStorage<Leftovers> = new AsyncLocalStorage();
/** Of all specs of the process. One hook serves them all, because each hook is called for every promise. */
const live: Map<number, Leftover> = new Map();
const hook = createHook({
  init(id, type, _trigger, resource: Resource) {
    const spec = type === "PROMISE" ? undefined : owner.getStore();
    if (!spec?.isOpen || !WORK.test(type)) return;
    const delay = resource._idleTimeout ?? 0;
    live.set(id, { spec, type, resource, delay, due: spec.now() + delay });
  },
  destroy: (id) => void live.delete(id),
});

/** The timers, requests and processes that one spec has started, so that it gets no verdict while they may yet throw. */
export class Leftovers {
  isOpen = true;
  private skippedMs = 0;

  /** Runs code of the spec. */
  track<T>(work: () => T): T {
    hook.enable();
    return owner.run(this, work);
  }

  /**
   * Lets what is left come to its end, so that whatever it throws is thrown now. The time between timers is skipped:
   * one that lost a race then does nothing, and one that holds an assertion makes it. Returns whether all has ended.
   */
  async finish(patienceMs: number, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + patienceMs;
    // Node reports a rejection that nothing handles, and the end of a resource, only after the current turn.
    await setImmediate();
    await setImmediate();
    while (this.pending().length > 0 && !signal.aborted && Date.now() < deadline) {
      const pending = this.pending();
      if (pending[0] && pending.every(({ type }) => type === "Timeout")) this.skipTo(pending[0]);
      await sleep(STEP_MS);
    }
    if (this.pending().length > 0 && !signal.aborted) {
      for (const leftover of this.pending()) {
        if (leftover.type === "Timeout") this.skipTo(leftover);
        if (leftover.type === "PROCESSWRAP") leftover.resource.kill?.(SIGKILL);
      }
      await sleep(LAST_WORDS_MS);
    }
    await setImmediate();
    return this.pending().length === 0;
  }

  close(): void {
    this.isOpen = false;
    for (const [id, { spec }] of live) if (spec === this) live.delete(id);
  }

  /** What would keep a program of its own from ending, in the order in which it is due. */
  private pending(): Leftover[] {
    return [...live.values()]
      .filter(({ spec, resource }) => spec === this && !resource._destroyed && (!resource.hasRef || resource.hasRef()))
      .sort((a, b) => a.due - b.due);
  }

  now(): number {
    return Date.now() + this.skippedMs;
  }

  private skipTo(timer: Leftover): void {
    this.skippedMs += Math.max(0, timer.due - this.now());
    // For an interval.
    timer.due = this.now() + timer.delay;
    timer.resource._idleTimeout = 1;
    timer.resource.refresh?.();
  }
}
