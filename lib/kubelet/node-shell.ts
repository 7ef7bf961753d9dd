import { HostError } from "../base/errors.js";
import type { ExecResult } from "../base/exec.js";
import { lastLines } from "../base/text.js";

/** One argument may hold 128 KiB. */
const CHUNK_CHARACTERS = 96_000;

/** Root access to a node. Data always travels as arguments, never as part of a script. */
export abstract class NodeShell {
  abstract readonly name: string;

  abstract exec(command: string[]): Promise<ExecResult>;

  /** Does the work while the node has more of a busy host's CPU time, where that can be arranged. */
  favoured<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  /** Runs a script, which reads `args` as $1, $2 and so on, and returns its output. Any failing command is an error. */
  async sh(script: string, ...args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.exec(["sh", "-ec", script, "sh", ...args]);
    if (exitCode === 0) return stdout.trimEnd();
    const shown = script.trim().split("\n")[0];
    throw new HostError(`\`${shown}\` on ${this.name} exited with ${exitCode}: ${lastLines(stderr || stdout, 5)}`);
  }

  readFile(path: string): Promise<string> {
    return this.sh('cat "$1"', path);
  }

  async readBytes(path: string): Promise<Buffer> {
    return Buffer.from(await this.sh('base64 <"$1"', path), "base64");
  }

  /** Replaces the file in one step. The draft is hidden, because the kubelet reads whatever appears in some folders. */
  async writeFile(path: string, content: string | Uint8Array): Promise<void> {
    const chunks =
      Buffer.from(content)
        .toString("base64")
        .match(new RegExp(`.{1,${CHUNK_CHARACTERS}}`, "g")) ?? [];
    const script = `file=$1; draft="\${1%/*}/.nodeproof-draft"; shift
      mkdir -p "\${file%/*}"; printf %s "$@" | base64 -d >"$draft"; mv "$draft" "$file"`;
    await this.sh(script, path, ...chunks);
  }
}
