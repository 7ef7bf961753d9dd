import { fork, type ChildProcess } from "node:child_process";
import { EventEmitter } from "node:events";
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { withDeadline } from "../../base/abort.js";
import { pace } from "../../base/pace.js";
import { HostError, InputError } from "../../base/errors.js";
import { packageRoot } from "../../base/paths.js";
import { killGroup } from "../../base/process.js";
import { redact, rememberSecret } from "../../base/redact.js";
import { lastLines } from "../../base/text.js";
import { LIFELINE, type DeclaredSpec, type FromProcess, type ToProcess } from "../lane-child/protocol.js";

const LOAD_SECONDS = 120;
const OUTPUT_CHARACTERS = 4000;
/** More is kept than shown, because a secret that has lost its start is not recognised. */
const KEPT_CHARACTERS = 64_000;

export class SilenceError extends HostError {
  constructor(seconds: number) {
    super(`the lane's process gave no answer for ${Math.round(seconds)} s`);
  }
}

export function builtInSuites(): string[] {
  return globSync("**/*.spec.js", { cwd: join(packageRoot, "dist/suites"), absolute: true }).sort();
}

/** The parent's end of a child process that loads the spec files. It emits "exit", and each lane's messages by its number. */
export class LaneProcess extends EventEmitter {
  private readonly child: ChildProcess;
  private readonly loading: Promise<DeclaredSpec[]>;
  private output = "";

  /** Without files it loads the built-in suites. */
  constructor(specFiles: string[] | undefined, { inspect = false }: { inspect?: boolean } = {}) {
    super();
    this.setMaxListeners(0);
    this.child = fork(join(packageRoot, "dist/lib/runner/lane-child/main.js"), specFiles ?? builtInSuites(), {
      execArgv: [
        "--expose-gc",
        ...(inspect ? ["--inspect-wait"] : []),
        ...(specFiles ? ["--import", import.meta.resolve("tsx")] : []),
      ],
      // glibc gives each thread of Node a heap of its own, and returns little of any to the system.
      env: { MALLOC_ARENA_MAX: "2", ...process.env },
      // The last is the lifeline.
      stdio: ["ignore", "pipe", "pipe", "ipc", "pipe"],
      // In a group of its own, so that Ctrl-C reaches only the parent.
      detached: true,
    });
    this.loading = new Promise((resolve, reject) => {
      // A spec can call process.send() too.
      this.child.on("message", (message: FromProcess | null) => {
        if (message?.type === "loaded") resolve(message.specs);
        else if (message?.type === "load-failed") reject(new InputError(message.message, message.fix));
        else if (message?.type === "secret") rememberSecret(message.value);
        else if (typeof message?.lane === "number") this.emit(String(message.lane), message);
      });
      this.child.on("exit", () => {
        reject(this.ending());
        this.emit("exit");
      });
    });
    this.loading.catch(() => undefined);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      if (inspect) stream?.pipe(process.stderr, { end: false });
      stream?.on("data", (chunk: Buffer) => (this.output = (this.output + chunk.toString()).slice(-KEPT_CHARACTERS)));
    }
  }

  get hasEnded(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  loaded(signal: AbortSignal): Promise<DeclaredSpec[]> {
    const error = (seconds: number): Error => new SilenceError(seconds);
    return withDeadline({ patience: pace.unhurried(LOAD_SECONDS), error, signal }, () => this.loading);
  }

  /** Sends once the process listens. One that has died is noticed by whoever waits for its answer. */
  send(message: ToProcess): void {
    this.loading.then(() => this.child.send(message, () => undefined)).catch(() => undefined);
  }

  ending(): HostError {
    const how = this.child.signalCode ?? `exit code ${this.child.exitCode}`;
    return new HostError(`the lane's process ended with ${how}\n${lastLines(redact(this.output), 8)}`.trim());
  }

  /** What specs have printed since the last call. */
  takeOutput(): string {
    const { output } = this;
    this.output = "";
    return redact(output).slice(-OUTPUT_CHARACTERS).trim();
  }

  kill(): void {
    if (!this.hasEnded) killGroup(this.child.pid);
    this.child.stdio[LIFELINE]?.destroy();
  }
}

/** Lists the specs in a process of their own, so that nothing that a file does on loading reaches this one. */
export async function discoverSpecs(specFiles: string[] | undefined, signal: AbortSignal): Promise<DeclaredSpec[]> {
  const child = new LaneProcess(specFiles);
  try {
    return await child.loaded(signal);
  } catch (error) {
    if (!(error instanceof HostError) || !specFiles) throw error;
    throw new InputError(`the spec files cannot be loaded: ${error.message}`, "A spec file must only declare specs.");
  } finally {
    child.kill();
  }
}

/** A warning for each of the user's files that adds no spec, as when its specs are behind a condition that is false. */
export function emptyFileWarnings(specFiles: string[] | undefined, declared: DeclaredSpec[]): string[] {
  const empty = (specFiles ?? []).filter((file) => !declared.some((spec) => spec.file === file));
  return empty.map((file) => `${relative(process.cwd(), file)} declares no spec`);
}
