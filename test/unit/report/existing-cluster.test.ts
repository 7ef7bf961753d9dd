import { readFileSync } from "node:fs";
import { expect } from "chai";
import type { Run, Target } from "../../../lib/model/results.js";
import { publish } from "../../../lib/report/store/publish.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { Capture, result, run, SOFTWARE, STARTED, useScratch } from "./samples.js";

describe("the reports of an existing cluster", () => {
  const path = useScratch();
  const existing = { host: undefined, existingCluster: true };
  const node = (name: string, architecture: string, alike: number): Target => ({
    id: name,
    version: "1.34.3",
    node: { name, osImage: "Debian 12", architecture, alike, cgroupVersion: 2 },
    software: { ...SOFTWARE, ociRuntime: "" },
  });
  const twoNodes = (startedAt = STARTED): Run =>
    run(
      [result("a", "passed", { target: "big.1", startedAt }), result("a", "failed", { target: "arm-1", startedAt })],
      { ...existing, startedAt, targets: [node("big.1", "amd64", 12), node("arm-1", "arm64", 1)] },
    );

  it("tell nodes of one version apart, and say how many are like each", async () => {
    const output = new Capture();
    await publish(path(), resultsOf([twoNodes()]), output);
    const [summary, page, junit] = ["summary.md", "index.html", "junit_nodeproof_01.xml"].map((name) =>
      readFileSync(path(name), "utf8"),
    );
    for (const text of [output.text, summary, page]) {
      expect(text).to.match(/1\.34\.3 \(big\.1\).*amd64.*; one of 12 nodes of its type/);
      expect(text).to.include("1.34.3 (arm-1)").and.not.include("one of 1 ");
    }
    expect(page?.match(/(?<=<span title=")[^"]*/g)).to.eql(["arm-1", "big.1"]);
    expect(junit).to.match(/<testsuite name="Node big\.1".*"node.alike" value="12".*classname="big_1\.Suite"/s);
  });

  it("follow each node through the nights", () => {
    const { histories } = viewOf(resultsOf([twoNodes(), twoNodes("2026-01-06T02:00:00Z")]));
    expect(histories.map(({ kubelet, standing }) => [kubelet, standing?.kind])).to.eql([
      ["1.34.3 (big.1)", undefined],
      ["1.34.3 (arm-1)", "failing"],
    ]);
  });

  it("take a verify for a live one, although it has no host", () => {
    const only = run([result("maxPods", "passed", { kind: "setting" })], { ...existing, command: "verify" });
    expect(viewOf(resultsOf([only])).headline).to.equal("Passed");
    expect(viewOf(resultsOf([{ ...only, cases: [] }])).reason).to.include("no second node");
  });
});
