import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "chai";
import { validateXML } from "xmllint-wasm";
import { packageRoot } from "../../lib/base/paths.js";
import { resultsSchema, type CaseResult, type Results, type Run } from "../../lib/model/results.js";
import { overallVerdict } from "../../lib/model/verdict.js";

/** Not ours to ship. Without it, JUnit is checked for being well-formed and for its counts. */
const JUNIT_SCHEMA = join(packageRoot, "../shared/formats/junit-10.xsd");

export interface Report {
  folder: string;
  results: Results;
  /** The first run, and its specs. */
  run: Run;
  specs: CaseResult[];
  /** The one case with this id, or whose title ends so. */
  caseOf: (idOrTitleEnd: string) => CaseResult;
  /** A case's evidence, by file name. */
  evidenceOf: (result: CaseResult) => Record<string, string>;
}

export function readReport(folder: string): Report {
  const results = resultsSchema.parse(JSON.parse(readFileSync(join(folder, "results.json"), "utf8")));
  const run = results.runs[0]!;
  return {
    folder,
    results,
    run,
    specs: run.cases.filter(({ kind }) => kind === "spec"),
    caseOf(name) {
      const found = run.cases.filter(({ id, title }) => id === name || title.endsWith(name));
      expect(found, `"${name}" among ${run.cases.map(({ title }) => title).join("; ")}`).to.have.lengthOf(1);
      return found[0]!;
    },
    evidenceOf: ({ artifacts = [] }) =>
      Object.fromEntries(artifacts.map((path) => [basename(path), readFileSync(join(folder, path), "utf8")])),
  };
}

/** Every report file is there, and JUnit is valid and has each case of results.json once. */
export async function expectValidReports({ folder, results }: Report): Promise<void> {
  const names = readdirSync(folder);
  expect(names).to.include.members(["results.json", "index.html", "summary.md"]);
  const xml = names
    .filter((name) => /^junit_.*\.xml$/.test(name))
    .map((fileName) => ({ fileName, contents: readFileSync(join(folder, fileName), "utf8") }));
  expect(xml, "JUnit files").to.not.be.empty;
  const { errors } = await validateXML(
    existsSync(JUNIT_SCHEMA) ? { xml, schema: readFileSync(JUNIT_SCHEMA, "utf8") } : { xml, normalization: "format" },
  );
  expect(errors).to.eql([]);
  const cases = results.runs.flatMap((run) => run.cases);
  const count = (element: string) => xml.flatMap(({ contents }) => contents.split(`<${element} `).slice(1)).length;
  // A run that was cut short gets one more case, an error that says so.
  const cutShort = results.runs.filter(({ finishedAt, interruptedBy }) => !finishedAt || interruptedBy).length;
  const errorCases = cases.filter(({ outcome }) => outcome === "error");
  // So does one that gives no answer and has no error to show for it.
  const added = cutShort || Number(errorCases.length === 0 && overallVerdict(results) === "no-answer");
  expect(count("testcase"), "JUnit's test cases").to.equal(cases.length + added);
  expect(count("error"), "JUnit's errors").to.equal(errorCases.length + added);
}
