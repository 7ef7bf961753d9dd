import { expect } from "chai";
import { documentedExamples, isIntegrationExample, runExample } from "../unit/verify/command.js";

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
});
