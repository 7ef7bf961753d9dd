import { expect } from "chai";
import { documentedExamples, isIntegrationExample, runExample, verify } from "../unit/verify/command.js";
import { KUBELET } from "../unit/verify/support.js";

describe("nodeproof verify on a real cluster", () => {
  it("shows that a worker never got its own patch, and proves what did arrive", async () => {
    const { run, caseOf } = await runExample(
      documentedExamples().find(isIntegrationExample)!,
      "--kubernetes",
      "1.34.3",
    );

    const settings = run!.cases.filter(({ kind }) => kind === "setting");
    expect(Object.fromEntries(settings.map(({ id, outcome }) => [id, outcome]))).to.deep.equal({
      "control-plane/imageMinimumGCAge": "passed",
      "worker/imageMinimumGCAge": "passed",
      "worker/label tier": "passed",
      "worker/cpuManagerPolicy": "failed",
      "worker/--kube-reserved": "passed",
    });
    expect(caseOf("worker/cpuManagerPolicy")!.problem).to.include({ expected: "static", actual: "none" });
    expect(caseOf("cluster-delete")!.outcome).to.equal("passed");
  });

  it("quotes a kubelet that refuses a config before any cluster is created", async () => {
    const file = `${KUBELET}podLogsDir: /a/../b`;
    const { exitCode, output, caseOf } = await verify(["-", "--kubernetes", "1.34.3"], file);

    expect(exitCode, output).to.equal(1);
    expect(caseOf("worker/podLogsDir")!.problem!.message).to.include("must be normalized");
    expect(caseOf("cluster-create")).to.equal(undefined);
  });
});
