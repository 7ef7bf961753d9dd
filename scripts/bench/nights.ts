// `nodeproof report` on a year of nights, which are copies of a real run's results.
import { mkdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../../lib/base/paths.js";
import type { CaseResult, Run } from "../../lib/model/results.js";
import { withScratch } from "../../lib/providers/kind/engine/scratch.js";
import { readResults, RESULTS_FILE, resultsOf } from "../../lib/report/store/stored.js";
import { launchChromium } from "../../test/unit/report/chromium.js";
import { nodeproof } from "../run-cli.js";
import { against, type Figure, secondsOf } from "./timing.js";

const SPECS = 1000;
const NIGHTS = 365;
const DAY_MS = 24 * 3600_000;
const SEARCHES = ["e", "no such spec", "metrics", "", "copy 7", "s"];

/** Makes the command tell what it used as it ends. */
const TELL_USAGE = `process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Forty specs always meet a known bug, thirty are skipped, ten break at some night, and two flake each night. */
function nightOf(real: Run, night: number): Run {
  const specs = real.cases.filter(({ kind }) => kind === "spec");
  const having = (outcome: string): CaseResult[] => specs.filter((result) => result.outcome === outcome);
  const [passes, bug, skip] = [having("passed"), having("known-bug")[0]!, having("skipped")[0]!];
  const shifted = (time: string): string => new Date(Date.parse(time) + night * DAY_MS).toISOString();
  const cases = Array.from({ length: SPECS }, (_, index): CaseResult => {
    const pass = passes[index % passes.length]!;
    const fails = (index % 100 === 99 && night > index / 3) || (night * 37) % 500 === index % 500;
    const usual = index < 40 ? bug : index < 70 ? skip : pass;
    const result: CaseResult = fails ? { ...bug, outcome: "failed", knownBug: undefined } : usual;
    const suite = `Suite${index % 30}`;
    return {
      ...result,
      ...{ id: `${pass.id}-${index}`, suite, title: `${suite} ${pass.title}, copy ${index}`, artifacts: undefined },
      seconds: result.seconds + ((night * index) % 17) / 10,
      startedAt: result.startedAt && shifted(result.startedAt),
    };
  });
  const [startedAt, finishedAt] = [shifted(real.startedAt), shifted(real.finishedAt!)];
  return { ...real, id: `${real.id}-${night}`, startedAt, finishedAt, strict: false, cases };
}

async function merge(folders: string[], output: string): Promise<{ seconds: number; cpuSeconds: number; MiB: number }> {
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(TELL_USAGE)}` };
  let told = "";
  const seconds = await secondsOf(async () => {
    const { exitCode, stderr } = await nodeproof(["report", ...folders, "--report-dir", output], { env });
    if (exitCode !== 1) throw new Error(`report ended with ${exitCode}:\n${stderr}`);
    told = stderr.trim().split("\n").at(-1)!;
  });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(told) as NodeJS.ResourceUsage;
  return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, MiB: maxRSS / 1024 };
}

/** From the input until the next frame is drawn, and the processor time of the page's thread, in milliseconds. */
async function slowestFilter(file: string): Promise<[wall: number, cpu: number]> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ offline: true });
    await page.goto(`${pathToFileURL(file).href}#specs`, { timeout: 0 });
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable");
    const threadTime = async (): Promise<number> =>
      1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime")!.value;
    const search = (words: string): Promise<number> =>
      page.evaluate<number>(`new Promise((done) => {
        const [box, began] = [document.querySelector("[type=search]"), performance.now()];
        box.value = ${JSON.stringify(words)};
        box.dispatchEvent(new Event("input", { bubbles: true }));
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
      })`);
    // Lets the page finish loading; an empty search changes nothing.
    await search("");
    let [wall, cpu] = [0, 0];
    for (const words of SEARCHES) {
      const before = await threadTime();
      wall = Math.max(wall, await search(words));
      cpu = Math.max(cpu, (await threadTime()) - before);
    }
    return [wall, cpu];
  } finally {
    await browser.close();
  }
}

export function nights(): Promise<Figure[]> {
  return withScratch(async (scratch) => {
    const [real] = (await readResults(`${packageRoot}/test/fixtures/results-v1`)).runs;
    const folders = Array.from({ length: NIGHTS }, (_, night) => join(scratch, `night-${night}`));
    for (const [night, folder] of folders.entries()) {
      await mkdir(folder);
      await writeFile(join(folder, RESULTS_FILE), JSON.stringify(resultsOf([nightOf(real!, night)]), undefined, 1));
    }
    const tenth = await merge(folders.slice(-Math.floor(NIGHTS / 10)), join(scratch, "tenth"));
    const year = await merge(folders, join(scratch, "year"));
    const page = join(scratch, "year", "index.html");
    const [wall, cpu] = await slowestFilter(page);
    return [
      ["`report` on 365 nights of 1,000 specs, against 36", against(year.seconds, tenth.seconds)],
      ["the same in processor time", against(year.cpuSeconds, tenth.cpuSeconds)],
      ["its peak memory", `${Math.round(year.MiB)} MiB`],
      ["its index.html", `${((await stat(page)).size / 1e6).toFixed(1)} MB`],
      [
        "the slowest of six searches in that page",
        `${Math.round(wall)} ms, of which ${Math.round(cpu)} ms processor time`,
      ],
    ];
  });
}
