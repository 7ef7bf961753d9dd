import { expect } from "chai";
import { readFailed } from "../../../lib/cli/options/failed.js";
import type { CaseResult, Run } from "../../../lib/model/results.js";
import { rejection, result, run, store, useScratch } from "../report/samples.js";

describe("--failed", () => {
  const path = useScratch();
  const read = (cases: CaseResult[], rest: Partial<Run> = {}, given = {}) =>
    readFailed(store(path("earlier"), [run(cases, rest)]), given);

  it("takes what failed, gave no answer, was never begun or broke an invariant", async () => {
    const { failed } = await read([
      ...(["passed", "failed", "error", "known-bug"] as const).map((outcome) => result(outcome, outcome)),
      ...(["stopped", "host", "cluster"] as const).map((skippedFor) => result(skippedFor, "skipped", { skippedFor })),
      result("breaker"),
      result("breach", "failed", { kind: "invariant", metBy: ["breaker"] }),
    ]);
    expect([...failed.get("1.34.3")!]).to.have.members(["failed", "error", "stopped", "cluster", "breaker"]);
  });

  it("names the node that failed, and leaves nothing to run on the others", async () => {
    const cases = [result("x", "passed", { target: "a" }), result("x", "failed", { target: "b" })];
    const { nodes, failed } = await read(cases, { existingCluster: true }, { kubeconfig: "k" });
    expect(nodes).to.eql(["b"]);
    expect(failed.get("a")).to.be.empty;
  });

  it("does not turn to a stock kubelet unasked", async () => {
    const earlier = { args: ["run", "--kubelet", "./mine"] };
    expect((await rejection(read([result("x", "failed")], earlier))).message).to.include("--kubelet ./mine");
    expect((await read([result("x", "failed")], earlier, { kubernetes: "1.34" })).versions).to.eql(["1.34.3"]);
  });
});
