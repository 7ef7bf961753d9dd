import { fork, type ChildProcess } from "node:child_process";
import { on } from "node:events";
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { withDeadline } from "../../base/abort.js";
import { HostError, InputError } from "../../base/errors.js";
import { packageRoot } from "../../base/paths.js";
import { killGroup } from "../../base/process.js";
import { redact, rememberSecret } from "../../base/redact.js";
import { lastLines } from "../../base/text.js";
import { LIFELINE, type DeclaredSpec, type FromLane, type ToLane } from "../lane-child/protocol.js";

const LOAD_SECONDS = 120;
const OUTPUT_CHARACTERS = 4000;
/** More is kept than shown, because a secret that has lost its start is not recognised. */
const KEPT_CHARACTERS = 64_000;

export class SilenceError extends HostError {}

function builtInSuites(): string[] {
  return globSync("**/*.spec.js", { cwd: join(packageRoot, "dist/suites"), absolute: true }).sort();
}

/** The parent's end of a child process that has loaded the spec files. */
export class LaneProcess {
  private readonly child: ChildProcess;
  private readonly inbox: AsyncIterator<FromLane[]>;
  private output = "";

  /** Without files it loads the built-in suites. */
  constructor(specFiles: string[] | undefined) {
    this.child = fork(join(packageRoot, "dist/lib/runner/lane-child/main.js"), specFiles ?? builtInSuites(), {
      execArgv: ["--expose-gc", ...(specFiles ? ["--import", import.meta.resolve("tsx")] : [])],
      // The last is the lifeline.
      stdio: ["ignore", "pipe", "pipe", "ipc", "pipe"],
      // In a group of its own, so that Ctrl-C reaches only the parent.
      detached: true,
    });
    this.inbox = on(this.child, "message", { close: ["exit"] }) as AsyncIterator<FromLane[]>;
    this.overhear((message) => message.type === "secret" && rememberSecret(message.value));
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on("data", (chunk: Buffer) => (this.output = (this.output + chunk.toString()).slice(-KEPT_CHARACTERS)));
    }
  }

  /** Shows the listener each message as it arrives. */
  overhear(listener: (message: FromLane) => void): void {
    // A spec can call process.send() too.
    this.child.on("message", (message: FromLane | null) => message && listener(message));
  }

  async loaded(signal: AbortSignal, timeoutScale: number): Promise<DeclaredSpec[]> {
    const message = await this.next(["loaded", "load-failed"], LOAD_SECONDS * timeoutScale, signal);
    if (message.type === "load-failed") throw new InputError(message.message, message.fix);
    return message.specs;
  }

  send(message: ToLane): void {
    // A process that has died is noticed by `next`.
    this.child.send(message, () => undefined);
  }

  /** The next message of one of these types. A process that ends or stays silent is a HostError. */
  next<Type extends FromLane["type"]>(
    types: Type[],
    seconds: number,
    signal: AbortSignal,
  ): Promise<Extract<FromLane, { type: Type }>> {
    const error = (): Error => new SilenceError(`the lane's process gave no answer for ${Math.round(seconds)} s`);
    return withDeadline({ ms: seconds * 1000, error, signal }, async () => {
      for (let item = await this.inbox.next(); !item.done; item = await this.inbox.next()) {
        const [message] = item.value;
        if (types.some((type) => type === message?.type)) return message as Extract<FromLane, { type: Type }>;
      }
      const ending = this.child.signalCode ?? `exit code ${this.child.exitCode}`;
      throw new HostError(`the lane's process ended with ${ending}\n${lastLines(redact(this.output), 8)}`.trim());
    });
  }

  /** What specs have printed since the last call. */
  takeOutput(): string {
    const { output } = this;
    this.output = "";
    return redact(output).slice(-OUTPUT_CHARACTERS).trim();
  }

  kill(): void {
    if (this.child.exitCode === null && this.child.signalCode === null) killGroup(this.child.pid);
    this.child.stdio[LIFELINE]?.destroy();
  }
}

/** Lists the specs in a process of their own, so that nothing that a file does on loading reaches this one. */
export async function discoverSpecs(specFiles: string[] | undefined, signal: AbortSignal): Promise<DeclaredSpec[]> {
  const child = new LaneProcess(specFiles);
  try {
    return await child.loaded(signal, 1);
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
