// Times whole selections of specs, alone or against another build.
import { nodeproof, CLI } from "../run-cli.js";
import { against, timedRun, type Figure, type TimedRun } from "./timing.js";

const POD_START_SHARE = 0.95;

function ranSpecs({ run }: TimedRun): number {
  return run.cases.filter(({ kind, outcome }) => kind === "spec" && outcome !== "skipped").length;
}

function figuresOf(name: string, timed: TimedRun): Figure[] {
  const { run, seconds, cpuSeconds, largestMiB } = timed;
  const starts = run.cases.flatMap(({ podStartSeconds = [] }) => podStartSeconds).sort((a, b) => a - b);
  return [
    [name, `${ranSpecs(timed)} specs in ${seconds.toFixed(0)} s and ${cpuSeconds.toFixed(0)} CPU-seconds`],
    [
      `${name}: 95% of ${starts.length} pods start within`,
      `${starts[Math.floor(starts.length * POD_START_SHARE)]} s, and the quickest in ${starts[0]} s`,
    ],
    [`${name}: the largest process`, `${Math.max(...largestMiB).toFixed(0)} MiB`],
  ];
}

/** `peer` is the command line of another build. Each side has its images before it is timed. */
export async function selection(name: string, args: string[], versions: string, peer?: string): Promise<Figure[]> {
  for (const cli of [CLI, peer ?? []].flat()) await nodeproof(["image", "build", "--kubernetes", versions], { cli });
  const ours = await timedRun(args);
  if (!peer) return figuresOf(name, ours);
  const theirs = await timedRun(args, { cli: peer });
  const forEachSpec = (timed: TimedRun): number => timed.cpuSeconds / ranSpecs(timed);
  return [
    ...figuresOf(name, ours),
    [`${name}, against the other build's ${ranSpecs(theirs)} specs`, against(ours.seconds, theirs.seconds)],
    [`${name}: CPU time for each spec`, against(forEachSpec(ours), forEachSpec(theirs))],
    [`${name}: the other build's largest process`, `${Math.max(...theirs.largestMiB).toFixed(0)} MiB`],
  ];
}
