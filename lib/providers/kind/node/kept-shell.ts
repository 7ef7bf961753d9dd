import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { PassThrough, type Duplex } from "node:stream";
import type { ContainerRuntimeClient } from "testcontainers";
import type { ExecResult } from "../../../base/exec.js";

/** Answers each command with one line. Its output goes through files, so what it leaves running cannot write here. */
export const ANSWER_FUNCTION = `answer() {
  out=$1/.nodeproof-$$.out; err=$1/.nodeproof-$$.err; shift
  (exec "$@") </dev/null >"$out" 2>"$err"; printf '%s ' $?
  [ ! -s "$out" ] || base64 -w0 "$out"; printf ' '
  [ ! -s "$err" ] || base64 -w0 "$err"; rm -f "$out" "$err"; echo
}
`;

export function requestLine(folder: string, command: string[]): string {
  if (command.some((word) => word.includes("\0"))) throw new Error("an argument holds a NUL character");
  return `answer ${[folder, ...command].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ")}\n`;
}

export function readAnswer(line: string): ExecResult {
  const [exitCode, ...outputs] = line.split(" ");
  const [stdout = "", stderr = ""] = outputs.map((output) => Buffer.from(output, "base64").toString());
  return { exitCode: Number(exitCode), stdout, stderr };
}

interface Shell {
  stream: Duplex;
  answers: AsyncIterator<string>;
}

/** Runs commands in shells that stay open on a node, because each exec of the engine's starts runc anew. */
export class KeptShells {
  private readonly containers: ContainerRuntimeClient["container"];
  private readonly node: string;
  private readonly idle: Shell[] = [];

  constructor(client: ContainerRuntimeClient, node: string) {
    this.containers = client.container;
    this.node = node;
  }

  async exec(command: string[], signal: AbortSignal): Promise<ExecResult> {
    const request = requestLine("/run", command);
    const shell = this.takeIdle() ?? (await this.open());
    const close = (): void => void shell.stream.destroy();
    if (signal.aborted) close();
    else shell.stream.write(request);
    signal.addEventListener("abort", close);
    const answer = await shell.answers.next();
    signal.removeEventListener("abort", close);
    if (answer.done) throw new Error("its shell ended during a command, as when the container stops");
    this.idle.push(shell);
    return readAnswer(answer.value);
  }

  private takeIdle(): Shell | undefined {
    const shell = this.idle.pop();
    return shell?.stream.destroyed ? this.takeIdle() : shell;
  }

  private async open(): Promise<Shell> {
    const container = this.containers.getById(this.node);
    const exec = await container.exec({ Cmd: ["sh"], AttachStdin: true, AttachStdout: true });
    const stream = await exec.start({ hijack: true, stdin: true });
    // It outlives the spec that happened to open it, and is none of that spec's unfinished work.
    (stream as Partial<Socket>).unref?.();
    const stdout = new PassThrough();
    this.containers.dockerode.modem.demuxStream(stream, stdout, stdout);
    for (const event of ["end", "error"]) stream.on(event, () => stream.destroy());
    stream.on("close", () => stdout.end());
    stream.write(ANSWER_FUNCTION);
    return { stream, answers: createInterface({ input: stdout })[Symbol.asyncIterator]() };
  }
}
