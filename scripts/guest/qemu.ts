import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { HostError } from "../../lib/base/errors.js";
import { exec } from "../../lib/base/exec.js";
import { searchPath } from "../../lib/providers/kind/engine/programs.js";

export const WEEK_SECONDS: number = 7 * 24 * 3600;

/** A network of its own with nothing but loopback, and no life after this process. */
const CONFINED = ["--pdeathsig=KILL", "unshare", "--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh"];

interface Answer {
  id?: number;
  return?: unknown;
  error?: { desc: string };
}

/** A running QEMU, which is told what to do in its machine protocol, QMP. */
export class Qemu {
  /** Settles when it has exited. */
  readonly ended: Promise<unknown>;
  hasEnded: boolean = false;
  private pid: number = 0;
  private readonly input: PassThrough = new PassThrough();
  private readonly asked: ((answer: Answer) => void)[] = [];

  constructor(args: string[], cwd: string) {
    const output = new PassThrough();
    createInterface({ input: output }).on("line", (line) => {
      const answer = line.startsWith("{") ? (JSON.parse(line) as Answer) : {};
      if (answer.id !== undefined) this.asked[answer.id]?.(answer);
    });
    this.ended = exec("setpriv", [...CONFINED, "qemu-system-x86_64", "-qmp", "stdio", ...args], {
      cwd,
      env: { PATH: searchPath() },
      patience: WEEK_SECONDS,
      input: this.input,
      onStart: (pid) => (this.pid = pid),
      onOutput: (text) => output.write(text),
    }).finally(() => (this.hasEnded = true));
    this.ask("qmp_capabilities").catch(() => undefined);
  }

  /** The arguments of nsenter that run a command in QEMU's network. Use them only once it has answered. */
  beside(command: string[]): string[] {
    return [`--target=${this.pid}`, "--net", ...command];
  }

  async ask<T>(execute: string, args: object = {}): Promise<T> {
    const answered = new Promise<Answer>((resolve) => {
      this.input.write(`${JSON.stringify({ execute, arguments: args, id: this.asked.push(resolve) - 1 })}\n`);
    });
    const answer = await Promise.race([answered, this.ended.then((): Answer => ({ error: { desc: "it has ended" } }))]);
    if (answer.error) throw new HostError(`QEMU did not do ${execute}: ${answer.error.desc}`);
    return answer.return as T;
  }

  async quit(): Promise<void> {
    await this.ask("quit").catch(() => undefined);
    this.input.end();
    await this.ended.catch(() => undefined);
  }
}
