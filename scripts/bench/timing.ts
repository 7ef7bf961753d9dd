import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { homePath } from "../../lib/base/paths.js";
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
  /** Of the whole host, which should do nothing else. */
  cpuSeconds: number;
  /** The resident memory of its largest process, twice a second. */
  largestMiB: number[];
}

/** The resident MiB of a run's process and of each of its lanes. */
export function residentMiB(pid: number): number[] {
  try {
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    const statuses = [pid, ...children].map((each) => readFileSync(`/proc/${each}/status`, "utf8"));
    const ours = statuses.filter((status) => /^Name:\s+(node|MainThread)/.test(status));
    return ours.map((status) => Number(/VmRSS:\s+(\d+)/.exec(status)?.[1] ?? 0) / 1024);
  } catch {
    // A child ended between the two reads.
    return [];
  }
}

function processorTimes(): { busy: number; all: number } {
  const times = cpus().map((cpu) => cpu.times);
  const busy = times.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0);
  return { busy, all: times.reduce((sum, { idle }) => sum + idle, busy) };
}

/** The report stays, for a look at what failed or was slow. A run that gives no verdict is no measurement. */
export async function timedRun(args: string[], options?: CliOptions): Promise<TimedRun> {
  const [began, before] = [Date.now(), processorTimes()];
  const folder = homePath("bench", "reports", new Date(began).toISOString().replaceAll(":", "-"));
  const largestMiB: number[] = [];
  let timer: NodeJS.Timeout | undefined;
  const onStart = (pid: number): void => {
    timer = setInterval(() => largestMiB.push(Math.max(0, ...residentMiB(pid))), 500);
  };
  const running = nodeproof(["run", ...args, "--report-dir", folder], { ...options, onStart });
  const { exitCode, stdout, stderr } = await running.finally(() => clearInterval(timer));
  const [seconds, after] = [(Date.now() - began) / 1000, processorTimes()];
  const [run] = exitCode <= 1 ? (await readResults(folder)).runs : [];
  if (!run) throw new Error(`run ${args.join(" ")} ended with ${exitCode}:\n${stdout.slice(-2000)}${stderr}`);
  const load = (after.busy - before.busy) / (after.all - before.all);
  console.error(`exit ${exitCode} after ${seconds} s, with the processor ${Math.round(100 * load)}% busy: ${folder}`);
  return { run, began, seconds, cpuSeconds: (after.busy - before.busy) / 1000, largestMiB };
}
