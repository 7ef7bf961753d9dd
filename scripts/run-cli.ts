import { join } from "node:path";
import { tryExec, type ExecOptions, type ExecResult } from "../lib/base/exec.js";
import { packageRoot } from "../lib/base/paths.js";

export const CLI: string = join(packageRoot, "dist/lib/cli/main.js");

const DAY_SECONDS = 24 * 3600;

export interface CliOptions extends ExecOptions {
  /** Another build than this tree's. */
  cli?: string;
}

/** Runs the built command line. An interrupt is passed on, so that the run removes its clusters. */
export async function nodeproof(args: string[], { cli = CLI, ...options }: CliOptions = {}): Promise<ExecResult> {
  let pid: number | undefined;
  const passOn = (signal: NodeJS.Signals): void => {
    if (pid) process.kill(pid, signal);
  };
  const onStart = (started: number): void => {
    pid = started;
    options.onStart?.(started);
  };
  process.on("SIGINT", passOn).on("SIGTERM", passOn);
  try {
    const result = await tryExec(process.execPath, [cli, ...args], { patience: DAY_SECONDS, ...options, onStart });
    if (result.exitCode >= 128) throw new Error("interrupted");
    return result;
  } finally {
    process.off("SIGINT", passOn).off("SIGTERM", passOn);
  }
}
