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

/** Starts a command in a container, and returns its input and its output, which ends when the connection does. */
export async function attachCommand(
  containers: ContainerRuntimeClient["container"],
  node: string,
  command: string[],
): Promise<{ input: Duplex; output: PassThrough }> {
  const exec = await containers.getById(node).exec({ Cmd: command, AttachStdin: true, AttachStdout: true });
  const input = await exec.start({ hijack: true, stdin: true });
  const output = new PassThrough();
  containers.dockerode.modem.demuxStream(input, output, output);
  for (const event of ["end", "error"]) input.on(event, () => input.destroy());
  input.on("close", () => output.end());
  return { input, output };
}

/** Runs commands in shells that stay open on a node, because each exec of the engine's starts runc anew. */
export class KeptShells {
  private readonly containers: ContainerRuntimeClient["container"];
  private readonly node: string;
  private readonly shared: <T>(work: () => T) => T;
  private readonly idle: Shell[] = [];

  /** A shell is opened through `shared`, because it outlives the spec that happens to need it first. */
  constructor(client: ContainerRuntimeClient, node: string, shared: KeptShells["shared"]) {
    this.containers = client.container;
    this.node = node;
    this.shared = shared;
  }

  close(): void {
    for (const { stream } of this.idle.splice(0)) stream.destroy();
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
    const { input, output } = await this.shared(() => attachCommand(this.containers, this.node, ["sh"]));
    input.write(ANSWER_FUNCTION);
    return { stream: input, answers: createInterface({ input: output })[Symbol.asyncIterator]() };
  }
}
