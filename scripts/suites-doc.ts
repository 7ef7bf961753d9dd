// Writes the pages of docs/ that come from the specs themselves. With --check, it only says whether they are up to date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../lib/base/paths.js";
import { discoverSpecs } from "../lib/runner/lane-host/lane-process.js";
import { readKnownBugs } from "../lib/runner/schedule/known-bugs.js";
import { readExcuses } from "./mutants/fields.js";
import { PUBLISHED, readLedger, readTrials } from "./mutants/ledger.js";
import { mutantsPage } from "./mutants/table.js";
import { readCoverage } from "./pages/coverage-files.js";
import { coveragePage } from "./pages/coverage.js";
import { invariantsPage } from "./pages/invariants.js";
import { knownBugsPage } from "./pages/known-bugs.js";
import { suitesPage } from "./pages/suites.js";

const specs = await discoverSpecs(undefined, new AbortController().signal);
const coverage = readCoverage(specs);
const problems = [...coverage.problems];
const { kubernetes } = await readTrials(PUBLISHED);
// A catch goes with its spec, so that the score cannot outlive one.
const fields = await readLedger(
  PUBLISHED,
  kubernetes,
  specs.map(({ title }) => title),
);
const pages = {
  "docs/suites.md": suitesPage(specs),
  "docs/known-bugs.md": knownBugsPage(readKnownBugs(), specs),
  "docs/invariants.md": invariantsPage(),
  "docs/coverage.md": coveragePage(coverage),
  "docs/mutants.md": mutantsPage({ kubernetes, fields }, readExcuses()),
};

for (const [name, text] of Object.entries(pages)) {
  const file = join(packageRoot, name);
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (!existsSync(file) || readFileSync(file, "utf8") !== text)
    problems.push(`${name} is out of date. Run \`npm run docs:suites\`.`);
}

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
