import { AsyncLocalStorage, createHook, type AsyncHook } from "node:async_hooks";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

/** The kinds of Node's resources that call back when they are done. Servers and watchers never are. */
const WORK = /^(Timeout|Immediate|FSREQ\w+|FILEHANDLECLOSEREQ|\w+REQWRAP|(QUERY|TCP|PIPE|PROCESS)WRAP|WORKER)$/;
const STEP_MS = 10;
/** A timer that is due this soon is simply waited for. */
const SOON_MS = 500;
/** A loop that sleeps would otherwise spin. */
const MOST_HURRIES = 5;

interface Resource {
  hasRef?: () => boolean | undefined;
}

/** Node has no public way to make a timer due, or to reach the process behind a handle. */
type Timer = NodeJS.Timeout & { _idleTimeout: number; _idleStart: number; _destroyed: boolean };
type ProcessHandle = Resource & { kill: (signal: number) => void };

// Node opens these on first use, which would make them the work of the first spec that prints.
void [process.stdout, process.stderr];

const owner: AsyncLocalStorage<Leftovers> = new AsyncLocalStorage();

/** The timers, requests and processes that one spec has started, so that it gets no verdict while they may yet throw. */
export class Leftovers {
  private readonly live: Map<number, { type: string; resource: Resource }> = new Map();
  private readonly hook: AsyncHook = createHook({
    init: (id, type, _trigger, resource) => {
      if (owner.getStore() === this && WORK.test(type)) this.live.set(id, { type, resource });
    },
    destroy: (id) => void this.live.delete(id),
  });

  /** Runs code of the spec. */
  track<T>(work: () => T): T {
    this.hook.enable();
    return owner.run(this, work);
  }

  /**
   * Lets what is left come to its end, so that whatever it throws is thrown now. Timers are made due: one that lost a
   * race then does nothing, and one that holds an assertion makes it. Returns whether all has ended.
   */
  async finish(patienceMs: number, signal: AbortSignal): Promise<boolean> {
    const deadline = Date.now() + patienceMs;
    let hurries = 0;
    // Node reports a rejection that nothing handles, and the end of a resource, only after the current turn.
    await setImmediate();
    await setImmediate();
    while (this.pending().length > 0 && !signal.aborted && Date.now() < deadline) {
      const onlyTimers = this.pending().length === this.pending("Timeout").length;
      if (onlyTimers && hurries < MOST_HURRIES && this.hurryTimers()) hurries++;
      await sleep(STEP_MS);
    }
    if (this.pending().length > 0 && !signal.aborted) {
      for (const child of this.pending<ProcessHandle>("PROCESSWRAP")) child.kill(9);
      this.hurryTimers();
      await sleep(SOON_MS);
    }
    await setImmediate();
    return this.pending().length === 0;
  }

  close(): void {
    this.hook.disable();
    this.live.clear();
  }

  /** What would keep a program of its own from ending. */
  private pending<T extends Resource>(only?: string): T[] {
    return [...this.live.values()]
      .filter(({ type, resource }) => (only ?? type) === type && (!resource.hasRef || resource.hasRef()))
      .map(({ resource }) => resource as T);
  }

  /** Makes the distant timers due, in their order, and returns whether there were any. */
  private hurryTimers(): boolean {
    const distant = this.pending<Timer>("Timeout")
      .filter(({ _idleTimeout, _destroyed }) => _idleTimeout > SOON_MS && !_destroyed)
      .sort((a, b) => a._idleStart + a._idleTimeout - (b._idleStart + b._idleTimeout));
    for (const timer of distant) Object.assign(timer, { _idleTimeout: 1 }).refresh();
    return distant.length > 0;
  }
}
