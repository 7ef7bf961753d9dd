import { setImmediate } from "node:timers/promises";
import { orAbort, sharedController, withDeadline } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import { messageOf } from "../../base/errors.js";
import { assertRan } from "../../sdk/declare/arguments.js";
import type { SpecClock } from "../../sdk/waits/spec-clock.js";
import { SpecScope, type Undo } from "../../sdk/declare/scope.js";
import { sharedState } from "../../sdk/declare/shared-state.js";
import type { TestNode } from "../../sdk/handles/test-node.js";
import { Leftovers } from "./leftovers.js";

const DRAIN_SECONDS = 3;
const UNDO_SECONDS = 60;
const LEFTOVER_SECONDS = 5;
const TIMER_LEFT =
  "the spec left a timer running, which may yet throw\nFix: Await it, clear it, or make it unreferenced, as with unref().";

/** Ends the calls that a spec left open. One that lost a race ends unseen; one that nothing awaits is uncaught. */
class SpecEnded extends Error {
  constructor() {
    super("it was still using its node after it had ended, so an await is missing");
  }
}

export function uncaught(error: unknown): Error {
  return new Error(`an error that the spec did not await: ${messageOf(error)}`, { cause: error });
}

function waitingFor({ openWaits }: SpecScope): string {
  return [...openWaits].map(({ what }) => `"${what}"`).join(" and ");
}

function assertNoOpenWait(scope: SpecScope): void {
  if (waitingFor(scope))
    throw new Error(`the spec ended while it still waited until ${waitingFor(scope)}: an await is missing`);
}

/** One execution of a spec: its body, then what it deferred, then what it left running. */
export class Supervisor {
  readonly scope: SpecScope;
  /** All that went wrong, in order. Only a spec that has none after `finish` has passed. */
  readonly errors: unknown[] = [];
  /** Whether the body went on after it was aborted. */
  stillRunning = false;
  private readonly body: AbortController = sharedController();
  private readonly access: AbortController = sharedController();
  private readonly leftovers: Leftovers = new Leftovers();
  private readonly wentWrong: AbortController = new AbortController();
  private readonly onBegin: (seconds: number) => void;
  private timeoutSeconds = 0;

  /** `onBegin` is told that code of the spec is about to run, and for how many seconds it may. */
  constructor(clock: SpecClock, showActivity: (text: string) => void, onBegin: (seconds: number) => void) {
    this.scope = new SpecScope(this.body.signal, clock, showActivity);
    this.onBegin = onBegin;
  }

  /** For the spec's calls to its node, which outlive the body by what it deferred. */
  get nodeSignal(): AbortSignal {
    return this.access.signal;
  }

  /** Records an error, and ends the body if it still runs. */
  charge(error: unknown): void {
    this.errors.push(error);
    this.body.abort(error);
    this.wentWrong.abort();
  }

  async runBody(node: TestNode, timeoutSeconds: number, body: () => Promise<void>): Promise<void> {
    const { scope } = this;
    const cancel = scope.clock.after(pace.seconds(timeoutSeconds), () => {
      const during = waitingFor(scope) && `, while waiting until ${waitingFor(scope)}`;
      this.charge(new Error(`the spec did not end within its ${pace.seconds(timeoutSeconds)} s${during}`));
    });
    this.timeoutSeconds = timeoutSeconds;
    this.onBegin(timeoutSeconds);
    const work = this.enter(node, scope, body);
    try {
      await orAbort(work, scope.signal);
      // Node reports a rejection that nothing handles only after the current turn.
      await setImmediate();
      assertNoOpenWait(scope);
    } catch (error) {
      this.errors.push(error);
      const drain = { patience: pace.unhurried(DRAIN_SECONDS), error: () => new Error("the spec did not stop") };
      await withDeadline(drain, () => work.catch(() => undefined)).catch(() => (this.stillRunning = true));
    } finally {
      cancel();
      this.body.abort(new SpecEnded());
    }
  }

  async finish(node: TestNode): Promise<void> {
    const { scope } = this;
    for (let undo = scope.undo.pop(); undo; undo = scope.undo.pop()) await this.undo(node, undo);
    this.access.abort(new SpecEnded());
    if (this.errors.length === 0) {
      const workSeconds = LEFTOVER_SECONDS * pace.slowdown ** 2;
      const timerSeconds = Math.max(workSeconds, pace.seconds(this.timeoutSeconds) - scope.elapsedSeconds());
      this.onBegin(Math.max(pace.unhurried(LEFTOVER_SECONDS), this.timeoutSeconds));
      const began = scope.elapsedSeconds();
      const left = await this.leftovers.finish({ workSeconds, timerSeconds }, this.wentWrong.signal);
      const waited = scope.elapsedSeconds() - began;
      if (this.errors.length > 0) return this.leftovers.close();
      if (left === "timer") this.charge(new Error(TIMER_LEFT));
      else if (left) scope.notes.push("The spec left a connection open.");
      else if (waited > workSeconds) scope.notes.push(`What the spec left running took ${waited.toFixed(0)} s to end.`);
    }
    this.leftovers.close();
  }

  private enter<T>(node: TestNode, scope: SpecScope, work: () => T): T {
    return this.leftovers.track(() => sharedState.running.run({ node, scope }, work));
  }

  private async undo(node: TestNode, step: Undo): Promise<void> {
    const { seconds: patience = UNDO_SECONDS } = step;
    const { clock, showActivity } = this.scope;
    const ended = sharedController();
    const scope = new SpecScope(ended.signal, clock, showActivity);
    this.onBegin(patience);
    try {
      const deadline = {
        patience,
        error: (seconds: number) => new Error(`it did not end within ${seconds} s`),
      };
      assertRan("the deferred step", await withDeadline(deadline, async () => await this.enter(node, scope, step)));
      assertNoOpenWait(scope);
    } catch (error) {
      this.charge(new Error(`its clean-up failed: ${messageOf(error)}`, { cause: error }));
    } finally {
      ended.abort(new SpecEnded());
    }
  }
}
