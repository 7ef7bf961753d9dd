import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { packageRoot } from "../../lib/base/paths.js";
import { poll } from "../../lib/base/poll.js";

const CLI = join(packageRoot, "dist/lib/cli/main.js");

export interface CliOptions {
  /** Added to this process's environment. Undefined removes a variable. */
  env?: Record<string, string | undefined>;
  /** The project's root by default. */
  cwd?: string;
}

export interface Ended {
  /** Null when a signal killed the process. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, for the message of an assertion. */
  output: string;
}

export interface Started {
  pid: number;
  ended: Promise<Ended>;
  kill: (signal: NodeJS.Signals) => void;
  /** Repeats a check until it returns something, and fails with the command's output if the command ends first. */
  until: <T>(what: string, check: () => T | Promise<T>) => Promise<NonNullable<T>>;
}

/** Starts the built command line. */
export function startCli(args: string[], { env, cwd = packageRoot }: CliOptions = {}): Started {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, ARTIFACTS: undefined, GITHUB_STEP_SUMMARY: undefined, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text: string) => (printed[name] += text));
  const output = () => `${printed.stdout}\n${printed.stderr}`;
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  return {
    pid: child.pid!,
    ended: once(child, "close").then(() => ({ exitCode: child.exitCode, ...printed, output: output() })),
    kill: (signal) => void child.kill(signal),
    until: (what, check) =>
      poll(async () => (await check()) || Promise.reject(new Error(`it never happened that ${what}:\n${output()}`)), {
        patience: 15 * 60,
        intervalMs: 200,
        isPending: isRunning,
      }),
  };
}

export function runCli(args: string[], options?: CliOptions): Promise<Ended> {
  return startCli(args, options).ended;
}
