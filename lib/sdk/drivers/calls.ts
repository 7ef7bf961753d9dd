// Records the calls that the kubelet makes of another program, and applies faults to them. It knows no transport.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { orAbort } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import { present } from "../checks/present.js";
import { eventually } from "../waits/waits.js";
import { assertFault, type Code, type Fault } from "./faults.js";

/** Thrown by the work of a call, it fails that call with a code. */
export class CallError extends Error {
  override readonly name = "CallError";
  readonly code: Code;

  constructor(code: Code, message: string) {
    super(message);
    this.code = code;
  }
}

/** A spec may have a second copy of this package, so the class cannot tell. */
export function codeOf(error: unknown): Code {
  return error instanceof Error && error.name === "CallError" ? (error as CallError).code : "Unknown";
}

/** One call of the kubelet. Its times are seconds since 1970, by the clock of this machine. */
export interface Call<Request = unknown, Answer = unknown> {
  method: string;
  request: Request;
  arrivedAt: number;
  /** When its work began. A call that a fault has failed or still holds has none. */
  beganAt?: number;
  /** When its work succeeded, whether or not the kubelet learnt of that. */
  doneAt?: number;
  answer?: Answer;
  endedAt?: number;
  /** What the kubelet got: `"OK"` or an error's code. It is `"abandoned"` if the kubelet gave up or lost the connection. */
  outcome?: Code;
  message?: string;
  /** The kind of fault that it met. */
  fault?: "fail" | "delay" | "hold" | "loseAnswer";
}

/** A fault in effect. */
export interface InjectedFault<Request = unknown> {
  /** The calls that have met it. */
  readonly calls: Call<Request>[];
  /** Waits until it has had its effect on this many calls, and gives the last of them. */
  untilMet: (times?: number) => Promise<Call<Request>>;
  /** Ends it, and lets the calls that it holds or delays go on. */
  lift: () => void;
}

/** What the work of a call is told. */
export interface CallContext {
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  /** A fault will hold or lose the answer, so no part of it may be sent before `pass` has returned it. */
  isAnswerWithheld: boolean;
}

export interface CallsOptions<Request> {
  /** With the methods and the codes of the transport, a fault or a wait that could never be met is refused. */
  methods?: readonly string[];
  codes?: readonly Code[];
  /** Says of a call that has ended whether to drop it from the record, as for the kubelet's endless polls. */
  forgets?: (call: Call<Request>) => boolean;
  /** Looks at the node while the kubelet waits: when a call arrives, and again when it has been held or delayed. */
  witness?: (call: Call<Request>) => Promise<void>;
}

interface Armed<Request> {
  fault: Fault<Request>;
  calls: Call<Request>[];
  lifted: Promise<void>;
  lift: () => void;
}

const now = (): number => Date.now() / 1000;

function isAimedAt<Request>({ fault, calls }: Armed<Request>, { method, request }: Call<Request>): boolean {
  const { method: methods, when, times = Infinity } = fault;
  const isNamed = methods === undefined || [methods].flat().includes(method);
  return isNamed && calls.length < times && (when?.(request, method) ?? true);
}

async function delay(seconds: number, lifted: Promise<void>, signal: AbortSignal): Promise<void> {
  const over = new AbortController();
  const timer = sleep(seconds * 1000, undefined, { ref: false, signal: over.signal });
  await orAbort(Promise.race([timer, lifted]), signal).finally(() => over.abort());
}

/** The calls that the kubelet has made of a driver or through a relay, and the faults that await its next ones. */
export class Calls<Request = unknown> {
  /** In the order of their arrival. */
  readonly all: Call<Request>[] = [];
  private readonly armed: Set<Armed<Request>> = new Set();
  private readonly options: CallsOptions<Request>;

  constructor(options: CallsOptions<Request> = {}) {
    this.options = options;
  }

  /** The calls of one method, or those of them that pass a test. */
  of(method: string, test: (call: Call<Request>) => boolean = () => true): Call<Request>[] {
    this.assertKnown(method);
    return this.all.filter((call) => call.method === method && test(call));
  }

  /** Waits until this many calls of a method have ended with `"OK"`, and gives the last of them. */
  untilAnswered(method: string, times = 1): Promise<Call<Request>> {
    return eventually(`${method} has been answered${times > 1 ? ` ${times} times` : ""}`, () => {
      const outcomes = this.of(method).map(({ outcome = "open" }) => outcome);
      const answered = this.of(method, ({ outcome }) => outcome === "OK");
      return present(answered[times - 1], `answer ${times} among the outcomes [${outcomes.join(", ")}]`);
    });
  }

  /** Applies a fault to the calls that arrive from now on. A call meets only the oldest fault that is aimed at it. */
  inject(fault: Fault<Request>): InjectedFault<Request> {
    assertFault(fault, this.options.codes);
    const methods = [fault.method ?? []].flat();
    for (const method of methods) this.assertKnown(method);
    let release = (): void => undefined;
    const lifted = new Promise<void>((resolve) => (release = resolve));
    const armed: Armed<Request> = { fault, calls: [], lifted, lift: () => (this.armed.delete(armed), release()) };
    this.armed.add(armed);
    const hasMet = ({ doneAt, endedAt }: Call<Request>): boolean =>
      fault.hold === "request" || fault.delay !== undefined || (doneAt ?? endedAt) !== undefined;
    return {
      calls: armed.calls,
      untilMet: (times = 1) =>
        eventually(`${methods.join(" or ") || "a call"} has met its fault${times > 1 ? ` ${times} times` : ""}`, () => {
          const met = armed.calls.filter(hasMet);
          expect(met.length, "the calls that have met it").to.be.at.least(times);
          return present(met[times - 1], "the call");
        }),
      lift: armed.lift,
    };
  }

  /** Ends every fault. */
  liftAll(): void {
    for (const { lift } of this.armed) lift();
  }

  /**
   * For a transport: records a call, and does its work as the faults allow. It gives the answer to send, or throws what
   * to fail the call with. `signal` tells that the caller has gone.
   */
  async pass<Answer>(
    { method, request, signal }: { method: string; request: Request; signal: AbortSignal },
    work: (context: CallContext) => Answer | Promise<Answer>,
  ): Promise<Answer> {
    const call: Call<Request> = { method, request, arrivedAt: now() };
    this.all.push(call);
    const end = (outcome: Call["outcome"], message?: string): void => {
      if (call.outcome === undefined) Object.assign(call, { outcome, message, endedAt: now() });
    };
    const abandon = (): void => end("abandoned");
    signal.addEventListener("abort", abandon);
    try {
      const answer = await this.carryOut(call, signal, work);
      end("OK");
      return answer;
    } catch (error) {
      end(signal.aborted ? "abandoned" : codeOf(error), messageOf(error));
      throw error;
    } finally {
      signal.removeEventListener("abort", abandon);
      if (this.options.forgets?.(call)) this.all.splice(this.all.lastIndexOf(call), 1);
    }
  }

  private async carryOut<Answer>(
    call: Call<Request>,
    signal: AbortSignal,
    work: (context: CallContext) => Answer | Promise<Answer>,
  ): Promise<Answer> {
    const armed = [...this.armed].find((each) => isAimedAt(each, call));
    armed?.calls.push(call);
    const { fault, lifted = Promise.resolve() } = armed ?? {};
    call.fault = (["fail", "delay", "hold", "loseAnswer"] as const).find((kind) => fault?.[kind] !== undefined);

    await this.options.witness?.(call);
    if (fault?.fail !== undefined) throw new CallError(fault.fail, fault.message ?? "nodeproof failed this call");
    if (fault?.delay !== undefined) await delay(fault.delay, lifted, signal);
    if (fault?.hold === "request") await orAbort(lifted, signal);
    if (fault?.hold === "request" || call.fault === "delay") await this.options.witness?.(call);
    signal.throwIfAborted();

    call.beganAt = now();
    const answer = await work({ signal, isAnswerWithheld: fault?.hold === "answer" || call.fault === "loseAnswer" });
    Object.assign(call, { answer, doneAt: now() });

    if (fault?.hold === "answer") await orAbort(lifted, signal);
    if (fault?.loseAnswer !== undefined)
      throw new CallError(fault.loseAnswer, fault.message ?? "nodeproof lost this answer");
    return answer;
  }

  private assertKnown(method: string): void {
    const { methods } = this.options;
    if (methods && !methods.includes(method))
      throw new TypeError(`there is no method ${JSON.stringify(method)}: name one of ${methods.join(", ")}`);
  }
}
