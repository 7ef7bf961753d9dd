import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { packageRoot } from "../../../lib/base/paths.js";
import { readResults } from "../../../lib/report/store/stored.js";
import { runCli } from "../../support/cli.js";
import { expectValidReports, readReport } from "../../support/report.js";
import { temporaryFolder } from "../../support/temporary.js";
import { store } from "./samples.js";

/** A real run on 1.34.0. It is never edited: every later release must open it. */
const STORED = join(packageRoot, "test/fixtures/results-v1");

/** Real runs of release 0.1 on an existing cluster's node, before and after its kubelet was restarted. Never edited. */
const RESTART = ["before", "after"].map((name) => join(packageRoot, "test/fixtures/results-v1-restart", name));

describe("a results.json of format version 1", () => {
  it("opens whole from an existing cluster, and shows no loss in a kubelet that was only restarted", async () => {
    for (const folder of RESTART)
      expect(await readResults(folder)).to.eql(JSON.parse(readFileSync(join(folder, "results.json"), "utf8")));
    const sides = ["--baseline", RESTART[0]!, "--candidate", RESTART[1]!];
    const { exitCode, output } = await runCli(["qualify", ...sides, "--report-dir", temporaryFolder()]);
    expect(exitCode, output).to.equal(0);
  });

  it("opens with nothing lost", async () => {
    expect(await readResults(STORED)).to.eql(JSON.parse(readFileSync(join(STORED, "results.json"), "utf8")));
  });

  it("renders as every report, with its verdict", async () => {
    const folder = temporaryFolder();
    const { exitCode, output } = await runCli(["report", STORED, "--report-dir", folder]);

    expect(exitCode, output).to.equal(1);
    await expectValidReports(readReport(folder));
    expect(readFileSync(join(folder, "index.html"), "utf8")).to.include(
      "kubelet_volume_stats_capacity_bytes is missing",
    );
  });

  it("serves as a side of a qualification", async () => {
    const against = (candidate: string) =>
      runCli(["qualify", "--baseline", STORED, "--candidate", candidate, "--report-dir", temporaryFolder()]);
    const later = store(
      temporaryFolder(),
      (await readResults(STORED)).runs.map((run) => ({ ...run, id: "later" })),
    );
    const [other, itself] = await Promise.all([against(later), against(STORED)]);

    expect(other.exitCode, other.output).to.equal(0);
    expect(other.stdout).to.include("Kubelet 1.34.0 (baseline): cgroup v1, cgroup driver systemd");
    expect(itself.exitCode, itself.output).to.equal(3);
  });
});
