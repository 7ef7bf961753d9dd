// Compares this tree with the first release, which it builds from the project's own history.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { exec } from "../../lib/base/exec.js";
import { homePath, packageRoot } from "../../lib/base/paths.js";
import { CLI, nodeproof } from "../run-cli.js";
import { against, timedRun, VERSION, type Figure, type TimedRun } from "./timing.js";

const COMMIT = "e4df950";
const FOUR_SUITES = /^(summaryapi|podlifecycle|imagepull|kubeletconfig)-/;

async function releasedCli(): Promise<string> {
  const cwd = homePath("bench", COMMIT);
  const cli = join(cwd, "dist/lib/cli/main.js");
  if (existsSync(cli)) return cli;
  mkdirSync(cwd, { recursive: true });
  await exec("git", ["archive", "--output", join(cwd, "tree.tar"), COMMIT], { cwd: packageRoot });
  await exec("tar", ["-xf", "tree.tar"], { cwd });
  await exec("npm", ["ci"], { cwd });
  return cli;
}

/** Each side has its images before it is timed. */
async function sideBySide(ours: string[], theirs: string[], versions: string): Promise<[TimedRun, TimedRun]> {
  const released = await releasedCli();
  for (const cli of [CLI, released]) await nodeproof(["image", "build", "--kubernetes", versions], { cli });
  return [await timedRun(ours), await timedRun(theirs, { cli: released })];
}

function specsOf({ run }: TimedRun): Map<string, string> {
  return new Map(run.cases.filter(({ kind }) => kind === "spec").map(({ id, outcome }) => [id, outcome]));
}

async function sameSpecs(name: string, ids: RegExp, theirs: string[]): Promise<Figure[]> {
  const all = readFileSync(join(packageRoot, "test/fixtures/released-spec-ids.txt"), "utf8").trim().split("\n");
  const ours = all.filter((id) => ids.test(id)).flatMap((id) => ["--grep", id]);
  const version = ["--kubernetes", VERSION];
  const [now, before] = await sideBySide([...version, ...ours], [...version, ...theirs], VERSION);
  const outcomes = specsOf(now);
  const differing = [...specsOf(before)]
    .filter(([id, outcome]) => outcomes.get(id) !== outcome)
    .map(([id, outcome]) => `${id} (${outcome}, now ${outcomes.get(id)})`);
  return [
    [`${name}: ${COMMIT} against this tree`, against(before.seconds, now.seconds)],
    [`${name}: outcomes that differ`, differing.join("; ") || "none"],
  ];
}

export function fourSuites(): Promise<Figure[]> {
  const theirs = ["--grep", "^(SummaryAPI|PodLifecycle|ImagePull|KubeletConfig) "];
  return sameSpecs("SummaryAPI, PodLifecycle, ImagePull and KubeletConfig", FOUR_SUITES, theirs);
}

export function releasedSpecs(): Promise<Figure[]> {
  return sameSpecs("the released specs", /./, []);
}

export async function wholeRun(): Promise<Figure[]> {
  const [now, before] = await sideBySide([], [], "1.34,1.21");
  const name = `a default run of ${specsOf(now).size} specs, against ${COMMIT}'s ${specsOf(before).size}`;
  return [
    [name, against(now.seconds, before.seconds)],
    ["the largest process of that run", `${Math.max(...now.largestMiB).toFixed(0)} MiB`],
  ];
}

export async function dynamicConfig(): Promise<Figure[]> {
  const selection = ["--grep", "DynamicKubeletConfig"];
  const [now, before] = await sideBySide(selection, selection, "1.21");
  return [[`\`--grep DynamicKubeletConfig\`, against ${COMMIT}`, against(now.seconds, before.seconds)]];
}
