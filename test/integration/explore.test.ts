import { expect } from "chai";
import { runCli } from "../support/cli.js";
import { readReport } from "../support/report.js";
import { ON_PACKAGES } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("nodeproof explore", () => {
  it("plays a minute of scenarios on a real kubelet, and judges their pods and drivers", async () => {
    const folder = temporaryFolder();
    const search = ["--minutes", "1", "--seed", "8", "--lanes", "1"];
    const { exitCode, output } = await runCli(["explore", ...ON_PACKAGES, ...search, "--report-dir", folder]);

    // A real kubelet can lose a race that no catalogue knows, which is a finding and no fault of the search.
    expect(exitCode, output).to.be.oneOf([0, 1]);
    expect(output).to.match(/gave [1-9]\d* scenarios with \d+ steps, whose pods ran with \d\d+ of \d+ pairs/);
    const passed = readReport(folder).run.cases.filter(({ outcome }) => outcome === "passed");
    expect(passed.map(({ title }) => title)).to.include.members([
      "Invariants are tried at the moments that matter",
      "Invariants a container starts only once the drivers have confirmed its pod's volumes, claims and devices",
    ]);
  });
});
