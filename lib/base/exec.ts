import type { Readable } from "node:stream";
import { execa } from "execa";
import { HostError } from "./errors.js";
import { pace } from "./pace.js";
import { killGroup } from "./process.js";
import { lastLines } from "./text.js";

export interface ExecOptions {
  signal?: AbortSignal;
  /** In seconds, which the pace stretches. */
  patience?: number;
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string | Uint8Array | Readable;
  /** Is told the id of the process, which is also that of its group. */
  onStart?: (pid: number) => void;
  /** Is told what the program prints, which an abort would otherwise lose. */
  onOutput?: (text: string) => void;
}

export interface ExecResult {
  /** -1 when the program could not be started, or was killed. */
  exitCode: number;
  stdout: string;
  stderr: string;
  /** It was killed because it took too long. */
  timedOut?: boolean;
}

/** A program did not exit with 0. */
export class ExecError extends HostError {
  override readonly name = "HostError";
  readonly result: ExecResult;

  constructor(command: string[], result: ExecResult) {
    super(`${command.slice(0, 4).join(" ")} failed: ${lastLines(result.stderr || result.stdout, 12)}`);
    this.result = result;
  }
}

const DEFAULT_PATIENCE = 600;

/** Runs a program in a process group of its own, so that an abort or a time-out ends its children too. */
export async function tryExec(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { signal, env, cwd, input, onStart, onOutput, patience = DEFAULT_PATIENCE } = options;
  const seconds = pace.seconds(pace.unhurried(patience));
  signal?.throwIfAborted();
  const stdin = input === undefined ? { stdin: "ignore" as const } : { input };
  const child = execa(program, args, { env, cwd, detached: true, reject: false, ...stdin });
  const kill = (): void => killGroup(child.pid);
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, seconds * 1000);
  signal?.addEventListener("abort", kill);
  if (onOutput) for (const stream of [child.stdout, child.stderr]) stream?.on("data", (text) => onOutput(String(text)));
  try {
    if (child.pid !== undefined) onStart?.(child.pid);
    const { exitCode, stdout = "", stderr = "", originalMessage, signal: killedBy } = await child;
    signal?.throwIfAborted();
    if (exitCode !== undefined) return { exitCode, stdout, stderr };
    const cause = timedOut ? `no answer within ${seconds} s` : originalMessage || `killed by ${killedBy}`;
    return { exitCode: -1, stdout, stderr: `${stderr}\n${cause}`.trim(), timedOut };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", kill);
  }
}

/** Runs a program and returns its output; any failure is an ExecError that quotes the program. */
export async function exec(program: string, args: string[], options: ExecOptions = {}): Promise<string> {
  const result = await tryExec(program, args, options);
  if (result.exitCode === 0) return result.stdout;
  throw new ExecError([program, ...args], result);
}

/** Starts a program that outlives this process, and returns its process id. */
export function startDaemon(program: string, args: string[], logFile: string, env: ExecOptions["env"]): number {
  // The shell opens the log: a pipe would tie the daemon to this process.
  const child = execa("sh", ["-c", 'exec "$@" >"$0" 2>&1', logFile, program, ...args], {
    env,
    detached: true,
    cleanup: false,
    reject: false,
    stdio: "ignore",
  });
  child.unref();
  if (child.pid === undefined) throw new HostError(`${program} could not be started`);
  return child.pid;
}
