import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../../base/paths.js";

const KEPT_CHARACTERS = 100_000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export interface Ending {
  exitCode: number;
  /** The start of each stream. All of it has gone to the job's log. */
  stdout: string;
  stderr: string;
}

/** Runs nodeproof with no time limit. A cancelled job's signal is handed on, so that it cleans up and reports. */
export async function invoke(root: string[], args: string[], env: NodeJS.ProcessEnv = {}): Promise<Ending> {
  const [program = "", ...rest] = [...root, process.execPath, join(packageRoot, "dist/lib/cli/main.js"), ...args];
  const child = spawn(program, rest, { stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...env } });
  const kept = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      if (kept[name].length < KEPT_CHARACTERS) kept[name] += text;
      process[name].write(text);
    });
  }
  const handOn = (signal: NodeJS.Signals): void => void child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, handOn);
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  for (const signal of SIGNALS) process.off(signal, handOn);
  return { exitCode: code ?? 128 + constants.signals[signal], ...kept };
}
