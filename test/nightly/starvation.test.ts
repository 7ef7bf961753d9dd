import { expect } from "chai";
import type { Ended } from "../support/cli.js";
import type { Report } from "../support/report.js";
import { Sandbox, useEngine } from "../support/sandbox.js";

describe("a run whose node stalls", () => {
  const host = useEngine();
  let report: Report & Ended;

  before(async () => {
    report = await Sandbox.on(host.engine).run("starvation", ["--lanes", "1"]).endsWith(1);
  });

  it("runs a spec again that did not pass meanwhile, and says so", () => {
    const { outcome, starvedAttempts, notes, load } = report.caseOf("misses a promise during a stall");
    expect(outcome).to.equal("passed");
    expect(load.isStarved).to.equal(false);
    expect(starvedAttempts[0].load.longestStallSeconds).to.be.above(4);
    expect(starvedAttempts[0].problem.checks[0].name).to.equal("seconds until the kubelet answers");
    expect(notes[0]).to.match(/run again on a calm node/);
  });

  it("does not count the stall towards a hold", () =>
    expect(report.caseOf("holds through a stall").outcome).to.equal("passed"));

  it("lets a failure on a calm node stand, and prints its cause when it happens", () => {
    const { outcome, load } = report.caseOf("fails on a calm node");
    expect([outcome, load.isStarved]).to.eql(["failed", false]);
    expect(report.stdout).to.match(/^failed +Starvation fails on a calm node.*\n +\| expected 1 to equal 2$/m);
  });

  it("ends a wait whose pod was rejected, with the kubelet's words", () =>
    expect(report.caseOf("waits for a pod that was rejected").problem.message).to.match(/rejected pod .*OutOfcpu/));
});
