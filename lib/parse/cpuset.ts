import { ParseError, quoted } from "./error.js";

/** Far above any kernel's limit, and low enough that a range cannot exhaust memory. */
const HIGHEST_CPU = 65_535;

function parseRange(part: string, whole: string): [number, number] {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
  if (Number(first) <= Number(last) && Number(last) <= HIGHEST_CPU) return [Number(first), Number(last)];
  throw new ParseError(
    `${quoted(whole)} is not a list of CPUs`,
    "Write CPU numbers and rising ranges with commas and no spaces, such as 0,2-3.",
  );
}

/** Reads a Linux CPU list, such as 0,2-3, as sorted CPU numbers. */
export function parseCpuSet(text: string): number[] {
  const list = text.trim();
  const ranges = list === "" ? [] : list.split(",").map((part) => parseRange(part, list));
  const cpus: number[] = [];
  for (const [first, last] of ranges.sort(([a], [b]) => a - b)) {
    for (let cpu = Math.max(first, (cpus.at(-1) ?? -1) + 1); cpu <= last; cpu++) cpus.push(cpu);
  }
  return cpus;
}

/** Writes CPU numbers as the kernel does. */
export function formatCpuSet(cpus: Iterable<number>): string {
  const ranges: [number, number][] = [];
  for (const cpu of [...new Set(cpus)].sort((a, b) => a - b)) {
    const open = ranges.at(-1);
    if (open?.[1] === cpu - 1) open[1] = cpu;
    else ranges.push([cpu, cpu]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}
