import { expect } from "chai";
import { runCli } from "../support/cli.js";
import { expectValidReports, readReport } from "../support/report.js";
import { grepFor, SLICE } from "../support/slice.js";
import { temporaryFolder } from "../support/temporary.js";

async function runPassing(...args: string[]) {
  const folder = temporaryFolder();
  const ended = await runCli(["run", "--image-source", "packages", "--lanes", "4", "--report-dir", folder, ...args]);
  expect(ended.exitCode, ended.output).to.equal(0);
  const report = readReport(folder);
  await expectValidReports(report);
  return { ...report, ...ended, passed: report.specs.filter(({ outcome }) => outcome === "passed") };
}

describe("specs on real kubelets", () => {
  it("a slice of every suite passes, each on the version that it prefers", async () => {
    const { passed, run, stdout } = await runPassing(...grepFor(SLICE));

    expect(passed.map(({ title }) => title)).to.have.members(SLICE);
    const all = JSON.parse((await runCli(["list", "--json"])).stdout) as { suite: string }[];
    expect(new Set(passed.map(({ suite }) => suite))).to.eql(new Set(all.map(({ suite }) => suite)));
    expect(stdout).to.include("Kubernetes 1.21 was chosen for DynamicKubeletConfig");
    for (const { surface } of run.targets) expect(surface?.metrics["/metrics"]).to.have.property("kubelet_node_name");
  });

  it("the examples of the guide to writing specs pass, on top of a user's kubelet config", async () => {
    const { passed } = await runPassing(
      "--spec",
      "examples/specs/*.spec.ts",
      "--kubelet-config",
      "examples/verify/kubelet.yaml",
    );

    expect(passed).to.have.lengthOf(3);
  });
});
