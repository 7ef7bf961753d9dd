import { expect } from "chai";
import { runCli } from "../support/cli.js";
import { runPassing } from "../support/passing-run.js";
import { grepFor, SLICE } from "../support/slice.js";

describe("specs on real kubelets", () => {
  it("a slice of every suite passes, each on the version that it prefers", async () => {
    const { passed, run, stdout } = await runPassing(...grepFor(SLICE));

    expect(passed.map(({ title }) => title)).to.have.members(SLICE);
    type Listed = { suite: string; requirements: { sides?: boolean } };
    const listed = JSON.parse((await runCli(["list", "--json"])).stdout) as Listed[];
    // Only `qualify` runs those that need two sides.
    const all = listed.filter(({ requirements }) => !requirements.sides);
    expect(new Set(passed.map(({ suite }) => suite))).to.eql(new Set(all.map(({ suite }) => suite)));
    expect(stdout).to.include("Kubernetes 1.21 was chosen for DynamicKubeletConfig");
    for (const { surface } of run.targets) expect(surface?.metrics["/metrics"]).to.have.property("kubelet_node_name");
  });
});
