import { expect } from "chai";
import type { Report } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";

const ONE_QUICK_LANE = ["--lanes", "1", "--timeout-scale", "0.5"];

describe("faults", () => {
  const host = useEngine();

  /** Runs a file of faults on one node, and declares a test for each, from its outcome and its message. */
  function describeFaults(file: string, exitCode: number, expected: Record<string, [string, RegExp?]>): void {
    let sandbox: Sandbox;
    let report: Report;

    before(async () => {
      sandbox = Sandbox.on(host.engine);
      report = await sandbox.run(file, ONE_QUICK_LANE).endsWith(exitCode);
    });

    for (const [title, [outcome, message = /^$/]] of Object.entries(expected)) {
      it(`${title}: ${outcome}, and it began on a clean node`, () => {
        const result = report.caseOf(title);
        expect(result.problem?.message ?? "").to.match(message);
        expect(result.outcome).to.equal(outcome);
        expect(result.notes).to.include("the node was clean");
      });
    }

    it("gives each spec one outcome, and leaves nothing behind", async () => {
      expect(report.specs).to.have.lengthOf(Object.keys(expected).length);
      await sandbox.expectNothingLeft();
    });
  }

  describe("of the cluster", () => {
    describeFaults("cluster-faults", 1, {
      "the kubelet is killed": ["error", /stats\/summary/],
      "the kubelet crashes": ["failed", /^the kubelet crashed: /],
      "the kubelet freezes": ["failed", /^waited \d+ s until pod \S+ is Running; last saw: Pending/],
      "the worker dies": ["error", /^the node \S+ cannot be reached: .*\nThen: waited/],
      "the API server pauses": ["error", /got no answer within/],
      "nothing happens": ["passed"],
    });
  });

  describe("of a user's spec", () => {
    describeFaults("spec-faults", 3, {
      "its process is killed": ["error", /^the lane's process ended with SIGKILL/],
      hangs: ["error", /^the spec did not end within its 15 s/],
      spins: ["error", /^the spec did not end within its 15 s, and blocks its process/],
      "leaks a pod": ["passed"],
      "rejects late": ["error", /^an error that the spec did not await: too late/],
      "runs during the late rejection": ["passed"],
      "forgets an await": ["error", /an await is missing/],
      "has a hook that throws after it": ["error", /^the hook broke/],
      "does nothing": ["passed"],
    });
  });

  it("ends a run whose API server never answers again", async () => {
    const sandbox = Sandbox.on(host.engine);
    const run = sandbox.run("waiting", ["--lanes", "1", "--timeout-scale", "0.3"]);
    const worker = await run.reached("waiting");
    await host.engine.docker(["exec", worker.replace("worker", "control-plane"), "pkill", "-STOP", "kube-apiserver"]);
    run.mark("go on");
    const report = await run.endsWith(3);

    expect(outcomesOf(report)).to.eql({ "goes first": "passed", "waits for the test": "passed", "goes last": "error" });
    expect(report.caseOf("goes last").problem!.message).to.match(/^not run, .*the API server does not answer/);
    await sandbox.expectNothingLeft();
  });
});
