import { AsyncLocalStorage, createHook } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

/** The kinds of Node's resources that call back when they are done. Servers and watchers never are. */
const WORK = /^(Timeout|Immediate|FSREQ\w+|FILEHANDLECLOSEREQ|\w+REQWRAP|(QUERY|TCP|PIPE|PROCESS)WRAP|WORKER)$/;
const STEP_MS = 20;
const LAST_WORDS_MS = 500;

interface Leftover {
  spec: Leftovers;
  isTimer: boolean;
  /** A timer that has fired and is still there repeats, and will not end by itself. */
  hasFired: boolean;
  resource: { hasRef?: () => boolean | undefined };
}

// Node opens these on first use, which would make them the work of the first spec that prints.
void [process.stdout, process.stderr];

const owner: AsyncLocalStorage<Leftovers> = new AsyncLocalStorage();
/** Of all specs of the process. One hook serves them all, because each hook is called for every promise. */
const live: Map<number, Leftover> = new Map();
const hook = createHook({
  init(id, type, _trigger, resource: Leftover["resource"]) {
    const spec = type === "PROMISE" ? undefined : owner.getStore();
    if (spec?.isOpen && WORK.test(type)) live.set(id, { spec, isTimer: type === "Timeout", hasFired: false, resource });
  },
  after(id) {
    const leftover = live.get(id);
    if (leftover) leftover.hasFired = true;
  },
  destroy: (id) => void live.delete(id),
});
subscribe("child_process", (message) =>
  owner.getStore()?.programs.push((message as { process: ChildProcess }).process),
);

/** The timers, requests and processes that one spec has started, so that it gets no verdict while they may yet throw. */
export class Leftovers {
  isOpen = true;
  readonly programs: ChildProcess[] = [];

  /** Runs code of the spec. */
  track<T>(work: () => T): T {
    hook.enable();
    return owner.run(this, work);
  }

  /**
   * Waits for what is left, so that whatever it throws is thrown now. Timers get `timerSeconds` to fire, and all else
   * gets `workSeconds` after the last of them. Processes are then killed. Returns what has still not ended.
   */
  async finish(
    { workSeconds, timerSeconds }: { workSeconds: number; timerSeconds: number },
    signal: AbortSignal,
  ): Promise<"timer" | "other work" | undefined> {
    const timersEnd = Date.now() + timerSeconds * 1000;
    let end = Date.now() + workSeconds * 1000;
    for (let left = await this.pending(); left.length > 0 && Date.now() < end; left = await this.pending()) {
      if (signal.aborted) return undefined;
      if (left.some(({ isTimer, hasFired }) => isTimer && !hasFired))
        end = Math.max(end, Math.min(timersEnd, Date.now() + workSeconds * 1000));
      await sleep(STEP_MS);
    }
    if ((await this.pending()).length === 0) return undefined;
    for (const program of this.programs) program.kill("SIGKILL");
    await sleep(LAST_WORDS_MS);
    const left = await this.pending();
    if (left.length === 0) return undefined;
    return left.some(({ isTimer }) => isTimer) ? "timer" : "other work";
  }

  close(): void {
    this.isOpen = false;
    this.programs.length = 0;
    for (const [id, { spec }] of live) if (spec === this) live.delete(id);
  }

  /** What would keep a program of its own from ending. */
  private async pending(): Promise<Leftover[]> {
    // Node reports a rejection that nothing handles, and the end of a resource, only after the current turn.
    await setImmediate();
    await setImmediate();
    return [...live.values()].filter(({ spec, resource }) => spec === this && (!resource.hasRef || resource.hasRef()));
  }
}
