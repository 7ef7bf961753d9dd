// Writes docs/suites.md from the specs themselves. With --check, it only says whether the file is up to date.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { groupBy } from "../lib/base/objects.js";
import { packageRoot } from "../lib/base/paths.js";
import { readKnownBugs } from "../lib/runner/schedule/known-bugs.js";
import { discoverSpecs } from "../lib/runner/lane-host/lane-process.js";
import type { DeclaredSpec } from "../lib/runner/lane-child/protocol.js";
import { hardwareOf, type HostNeeds } from "../lib/sdk/declare/requirements.js";

interface UpstreamSpec {
  spec: string;
  by?: string;
  gap?: string;
}

const FILE = join(packageRoot, "docs/suites.md");
const INTRODUCTION = `# Suites

\`npm run docs:suites\` generates this page from the specs. [Testing](testing.md) says where they have been run.
A spec with no version range applies to every supported release. One whose needs the host does not meet is skipped.`;
const KNOWN_BUGS = `A failure counts as a known bug only if \`fixtures/known-bugs.yaml\` lists every check that failed, with the value that it
observed. An intermittent bug counts only if the spec then passes on a rerun. Ranges above 1.34 come from upstream's issues
and changelogs, and have not been run.`;

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replace(/[|*<]/g, "\\$&")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

function specRow({ suite, title, requirements }: DeclaredSpec): string[] {
  const needs = requirements.reduce<HostNeeds>((all, layer) => ({ ...all, ...layer.needs }), {});
  const versions = requirements.flatMap((layer) => layer.versions ?? []).join(" ");
  return [title.slice(suite.length + 1), versions, hardwareOf(needs).join(", ")];
}

function coverageRow({ spec, by, gap }: UpstreamSpec, specs: DeclaredSpec[]): string[] {
  if (by === undefined) return [spec, "no", "", gap ?? ""];
  const covering = specs.filter(({ title }) => new RegExp(by).test(title));
  if (covering.length === 0) throw new Error(`no spec matches "${by}", which is said to cover "${spec}"`);
  const counts = [...groupBy(covering, ({ suite }) => suite)].map(([suite, { length }]) => `${length} in ${suite}`);
  return [spec, gap ? "in part" : "yes", counts.join(", "), gap ?? ""];
}

function render(specs: DeclaredSpec[]): string {
  const coverage = readFileSync(join(packageRoot, "scripts/upstream-coverage.yaml"), "utf8");
  const bugs = readKnownBugs().map(({ link, versions, cgroup, intermittent, someKernels, summary }) => [
    `[${link.split("/").at(-1)}](${link})`,
    [versions, cgroup && `cgroup v${cgroup}`, someKernels && "some kernels", intermittent && "intermittent"]
      .filter(Boolean)
      .join(", "),
    summary,
  ]);
  const sections = [
    INTRODUCTION,
    ...[...groupBy(specs, ({ suite }) => suite)].flatMap(([suite, own]) => [
      `## ${suite}`,
      table(["Spec", "Versions", "Needs"], own.map(specRow)),
    ]),
    "## Known bugs",
    KNOWN_BUGS,
    table(["Upstream", "Versions", "What goes wrong"], bugs),
    "## Coverage of upstream's node specs",
    ...Object.entries(parse(coverage) as Record<string, UpstreamSpec[]>).flatMap(([file, upstream]) => [
      `### ${file}`,
      table(
        ["Upstream spec", "Covered", "Our specs", "Gap"],
        upstream.map((each) => coverageRow(each, specs)),
      ),
    ]),
  ];
  return `${sections.join("\n\n")}\n`;
}

const page = render(await discoverSpecs(undefined, new AbortController().signal));
if (!process.argv.includes("--check")) writeFileSync(FILE, page);
else if (readFileSync(FILE, "utf8") !== page) {
  console.error("docs/suites.md is out of date. Run `npm run docs:suites`.");
  process.exitCode = 1;
}
