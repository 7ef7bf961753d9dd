import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { packageRoot } from "../../base/paths.js";
import { print } from "../../report/console/terminal.js";
import { ERROR_FILE_VARIABLE, readLastError, type LastError } from "./last-error.js";

const KEPT_CHARACTERS = 100_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Ending {
  exitCode: number;
  /** The start of each stream. All of it has gone to the job's log. */
  stdout: string;
  stderr: string;
  error?: LastError;
}

/** Runs nodeproof with no time limit. A cancelled job's signal is handed on, so that it cleans up and reports. */
export async function invoke(root: string[], args: string[], env: NodeJS.ProcessEnv = {}): Promise<Ending> {
  const [program = "", ...rest] = [...root, process.execPath, join(packageRoot, "dist/lib/cli/main.js"), ...args];
  const scratch = await mkdtemp(join(process.env.RUNNER_TEMP || tmpdir(), "nodeproof-action-"));
  const errorFile = join(scratch, "error.json");
  const child = spawn(program, rest, {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, ...env, [ERROR_FILE_VARIABLE]: errorFile },
  });
  const kept = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    // Whatever the command or a spec prints, only the action itself gives workflow commands.
    createInterface({ input: child[name], crlfDelay: Infinity }).on("line", (line) => {
      if (kept[name].length < KEPT_CHARACTERS) kept[name] += `${line}\n`;
      print(line, process[name]);
    });
  }
  const handOn = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, handOn);
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  for (const signal of SIGNALS) process.off(signal, handOn);
  const error = await readLastError(errorFile);
  await rm(scratch, { recursive: true, force: true });
  return { exitCode: code ?? 128 + constants.signals[signal], ...kept, error };
}
