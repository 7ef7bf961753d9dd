import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { HostError } from "../base/errors.js";
import type { ExecResult } from "../base/exec.js";
import { lastLines } from "../base/text.js";

/** In base64, where one argument may hold 128 KiB, and a whole command 2 MiB. */
const WORD_BYTES = 90_000;
const WORDS_A_COMMAND = 10;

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
    const bytes = Buffer.from(content);
    const draft = posix.join(posix.dirname(path), `.nodeproof-draft-${randomUUID()}`);
    const append = `draft=$1; file=$2; shift 2; mkdir -p "$(dirname "$draft")"
      printf %s "$@" | base64 -d >>"$draft" && { [ -z "$file" ] || mv -T "$draft" "$file"; } || { rm -f "$draft"; exit 1; }`;
    let from = 0;
    do {
      const words = Array.from({ length: WORDS_A_COMMAND }, () => bytes.toString("base64", from, (from += WORD_BYTES)));
      await this.sh(append, draft, from < bytes.length ? "" : path, ...words.filter(Boolean));
    } while (from < bytes.length);
  }
}
