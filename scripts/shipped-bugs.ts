// Shows that each shipped bug fails a spec on a release that has it, and that the spec passes on one that does not.
// Usage: shipped-bugs [REPORT_DIR [UPSTREAM_NUMBER...]]
import { join } from "node:path";
import { explain, InputError } from "../lib/base/errors.js";
import { escapeRegExp } from "../lib/base/text.js";
import type { CaseResult } from "../lib/model/results.js";
import { chooseReportFolder } from "../lib/report/store/folder.js";
import { readResults } from "../lib/report/store/stored.js";
import { nodeproof } from "./run-cli.js";
import { SHIPPED_BUGS, type ShippedBug } from "./shipped-bugs-list.js";

/** A boot mostly waits, so two overlap well. */
const CLUSTERS_AT_ONCE = 2;

type Judgement = "caught" | "MISSED" | "not on this host";

function select(numbers: string[]): ShippedBug[] {
  if (numbers.length === 0) return SHIPPED_BUGS;
  return numbers.map((number) => {
    const bug = SHIPPED_BUGS.find(({ upstream }) => String(upstream) === number);
    if (!bug) throw new InputError(`${number} is not in the list`, "Name a bug of scripts/shipped-bugs-list.ts.");
    return bug;
  });
}

async function runOn(version: string, bugs: ShippedBug[], folder: string): Promise<CaseResult[]> {
  const titles = bugs.filter(({ bad, good }) => bad === version || good === version).map(({ spec }) => spec);
  const grep = `^(${titles.map(escapeRegExp).join("|")})$`;
  const subject = ["--kubernetes", version, "--image-source", "packages"];
  const run = await nodeproof(["run", ...subject, "--grep", grep, "--lanes", "8", "--strict", "--report-dir", folder]);
  console.error(`${version}: exit code ${run.exitCode}, report in ${folder}`);
  if (run.exitCode === 2) throw new Error(run.stderr);
  return (await readResults(folder)).runs.flatMap(({ cases }) => cases);
}

function judge({ upstream }: ShippedBug, onBad?: CaseResult, onGood?: CaseResult): Judgement {
  if ([onBad, onGood].some((result) => result?.skippedFor === "host")) return "not on this host";
  // The catalogue gives a failure this link only if the checks that failed are the bug's own.
  const isThatBug = onBad?.knownBug?.link.endsWith(`/${upstream}`);
  return isThatBug && onGood?.outcome === "passed" ? "caught" : "MISSED";
}

async function main(): Promise<void> {
  const [folder, ...numbers] = process.argv.slice(2);
  const bugs = select(numbers);
  const root = chooseReportFolder(folder);
  const waiting = [...new Set(bugs.flatMap(({ bad, good }) => [bad, good]))].sort();
  const cases: CaseResult[] = [];
  const serve = async (): Promise<void> => {
    for (let version = waiting.shift(); version; version = waiting.shift()) {
      cases.push(...(await runOn(version, bugs, join(root, version))));
    }
  };
  await Promise.all(Array.from({ length: CLUSTERS_AT_ONCE }, serve));

  console.log("| Upstream | Bad | Good | Result | Spec |\n|---|---|---|---|---|");
  for (const bug of bugs) {
    const on = (version: string): CaseResult | undefined =>
      cases.find(({ target, title }) => target === version && title === bug.spec);
    const cell = (version: string): string => `${version} ${on(version)?.outcome.replace("known-bug", "failed")}`;
    const judgement = judge(bug, on(bug.bad), on(bug.good));
    console.log(`| ${[bug.upstream, cell(bug.bad), cell(bug.good), judgement, bug.spec].join(" | ")} |`);
    if (judgement === "MISSED") process.exitCode = 1;
  }
}

await main().catch((error: unknown) => {
  console.error(explain(error));
  process.exitCode = 3;
});
