import { expect } from "chai";
import { runCli } from "./cli.js";
import { expectValidReports, readReport } from "./report.js";
import { temporaryFolder } from "./temporary.js";

export async function runPassing(...args: string[]) {
  const folder = temporaryFolder();
  const ended = await runCli(["run", "--image-source", "packages", "--lanes", "4", "--report-dir", folder, ...args]);
  expect(ended.exitCode, ended.output).to.equal(0);
  const report = readReport(folder);
  await expectValidReports(report);
  return { ...report, ...ended, passed: report.specs.filter(({ outcome }) => outcome === "passed") };
}
