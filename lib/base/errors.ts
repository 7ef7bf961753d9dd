import { inspect } from "node:util";

/** A problem that the user can act on. It is printed as its cause and its fix, never with a stack trace. */
export class NodeproofError extends Error {
  readonly fix: string | undefined;

  constructor(cause: string, fix?: string) {
    super(cause);
    this.name = new.target.name;
    this.fix = fix;
  }
}

/** An option, a file or a selection is wrong. */
export class InputError extends NodeproofError {
  /** The line of the user's file that is at fault. */
  location?: { file: string; line: number };
}

/** The host, the engine or the transport gave no answer. */
export class HostError extends NodeproofError {
  /** What was asked is no longer there, so that waiting for it is of no use. */
  isGone = false;
}

/** The kubelet under test misbehaved. */
export class KubeletError extends NodeproofError {}

export type StopSignal = "SIGHUP" | "SIGINT" | "SIGTERM";

/** The run was stopped by a signal. */
export class InterruptError extends NodeproofError {
  readonly signal: StopSignal;

  constructor(signal: StopSignal) {
    super(`interrupted by ${signal}`);
    this.signal = signal;
  }
}

export function messageOf(error: unknown): string {
  const message: unknown = error instanceof Error ? error.message : error;
  return typeof message === "string" ? message : inspect(message);
}

/** The cause, and on a line of its own the fix where one is known. */
export function explain(error: unknown): string {
  const fix = error instanceof NodeproofError ? error.fix : undefined;
  return fix === undefined ? messageOf(error) : `${messageOf(error)}\nFix: ${fix}`;
}

export function errorCode(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** Whether a connection failed because nothing listens at its port, or its socket is not there. */
export function foundNoListener(error: unknown): boolean {
  return errorCode(error) === "ECONNREFUSED" || errorCode(error) === "ENOENT";
}
