import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import type { Run } from "../../lib/model/results.js";
import { readResults } from "../../lib/report/store/stored.js";
import { nodeproof, type CliOptions } from "../run-cli.js";

export const VERSION = "1.34.3";

/** One line of the benchmark's table. */
export type Figure = [measure: string, value: string];

export async function secondsOf(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

export async function medianSeconds(rounds: number, work: () => unknown): Promise<number> {
  const times: number[] = [];
  while (times.length < rounds) times.push(await secondsOf(work));
  return times.sort((a, b) => a - b)[Math.floor(rounds / 2)] ?? NaN;
}

export function against(seconds: number, other: number): string {
  const rounded = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${rounded(seconds)} s against ${rounded(other)} s: ${rounded(seconds / other)} times`;
}

export interface TimedRun {
  run: Run;
  /** When the command was started, in milliseconds since 1970. */
  began: number;
  seconds: number;
}

/** A run that gives no verdict is no measurement. */
export function timedRun(args: string[], options?: CliOptions): Promise<TimedRun> {
  return withScratch(async (folder) => {
    const began = Date.now();
    const { exitCode, stdout, stderr } = await nodeproof(["run", ...args, "--report-dir", folder], options);
    const seconds = (Date.now() - began) / 1000;
    const [run] = exitCode <= 1 ? (await readResults(folder)).runs : [];
    if (!run) throw new Error(`run ${args.join(" ")} ended with ${exitCode}:\n${stdout.slice(-2000)}${stderr}`);
    return { run, began, seconds };
  });
}
