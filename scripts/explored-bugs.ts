// Shows that `explore` finds shipped bugs on old releases. The catalogue only names them afterwards.
// Usage: explored-bugs [REPORT_DIR [OPTION_OF_EXPLORE...]]
import { join } from "node:path";
import { explain } from "../lib/base/errors.js";
import type { CaseResult } from "../lib/model/results.js";
import { chooseReportFolder } from "../lib/report/store/folder.js";
import { readResults } from "../lib/report/store/stored.js";
import { nodeproof } from "./run-cli.js";

const VERSIONS = ["1.23.5", "1.25.3", "1.29.4"];
const MINUTES = 10;
const LEAST_BUGS = 6;
const MOST_STEPS = 8;

/** Without --strict, a known bug would be neither replayed nor shrunk. */
async function findingsOn(version: string, folder: string, options: string[]): Promise<CaseResult[]> {
  const subject = ["--kubernetes", version, "--image-source", "packages"];
  const search = ["--minutes", String(MINUTES), "--strict", ...options];
  const run = await nodeproof(["explore", ...subject, ...search, "--report-dir", folder]);
  console.error(`${version}: exit code ${run.exitCode}, report in ${folder}`);
  if (run.exitCode === 2) throw new Error(run.stderr);
  return (await readResults(folder)).runs.flatMap(({ cases }) => cases).filter(({ finding }) => finding);
}

function counts({ knownBug, finding }: CaseResult): boolean {
  return Boolean(knownBug?.link.startsWith("https:") && finding?.reproduced && finding.steps.length <= MOST_STEPS);
}

async function main(): Promise<void> {
  const [folder, ...given] = process.argv.slice(2);
  const options = given.includes("--seed") ? given : ["--seed", "1", ...given];
  const root = chooseReportFolder(folder);
  const found: CaseResult[] = [];
  for (const version of VERSIONS) found.push(...(await findingsOn(version, join(root, version), options)));

  console.log("| Release | Upstream | Steps | Replays that showed it | Finding |\n|---|---|---|---|---|");
  for (const { target, knownBug, finding, title } of found) {
    const replays = `${finding?.reproduced} of ${finding?.replays}`;
    console.log(`| ${[target, knownBug?.link ?? "", finding?.steps.length, replays, title].join(" | ")} |`);
  }
  const { size } = new Set(found.filter(counts).map(({ knownBug }) => knownBug?.link));
  console.log(`\nShipped bugs that were replayed in at most ${MOST_STEPS} steps: ${size}. Needed: ${LEAST_BUGS}.`);
  if (size < LEAST_BUGS) process.exitCode = 1;
}

await main().catch((error: unknown) => {
  console.error(explain(error));
  process.exitCode = 3;
});
