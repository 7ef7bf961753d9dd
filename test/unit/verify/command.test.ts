import { expect } from "chai";
import { documentedExamples, runExample, verify } from "./command.js";
import { CLUSTER, KUBELET } from "./support.js";

const noEngine = { DOCKER_HOST: "unix:///nonexistent/nodeproof-test.sock" };

describe("nodeproof verify", () => {
  for (const example of documentedExamples().filter(({ args }) => args.includes("--offline"))) {
    it(`does what the guide shows for ${example.args.join(" ")}`, () => runExample(example));
  }

  it("reads standard input offline, on the version of the file's image, and reports one case a setting", async () => {
    const file = `${CLUSTER}featureGates: {CPUManager: true}\nnodes: [{image: "kindest/node:v1.31.4@sha256:0a"}, {role: worker}]`;
    const { exitCode, run, output } = await verify(["-", "--offline"], file, noEngine);
    expect(exitCode, output).to.equal(0);
    expect(run!.cases.map(({ target, title, outcome }) => `${target} ${title} ${outcome}`)).to.deep.equal([
      "1.31.4 control-plane featureGates.CPUManager passed",
      "1.31.4 worker featureGates.CPUManager passed",
    ]);
  });

  it("exits 1 without asking for an engine when no kubelet would start", async () => {
    const { exitCode, run } = await verify(["-"], `${KUBELET}maxPods: 9\ncpuManagerPolicy: static`, noEngine);
    expect(exitCode).to.equal(1);
    expect(run!.cases.map(({ kind, outcome }) => `${kind} ${outcome}`)).to.deep.equal([
      "setting skipped",
      "setting failed",
    ]);
  });

  it("exits 3 when a sound file cannot be proven", async () => {
    const { exitCode, caseOf } = await verify(["-"], `${KUBELET}maxPods: 9`, noEngine);
    expect(exitCode).to.equal(3);
    expect([caseOf("engine")?.outcome, caseOf("worker/maxPods")?.outcome]).to.deep.equal(["error", "skipped"]);
  });

  it("exits 2 with the line of an unreadable file", async () => {
    const { exitCode, output } = await verify(["-"], `${KUBELET}a: b: c`, noEngine);
    expect(exitCode).to.equal(2);
    expect(output)
      .to.include("<stdin>:3: not valid YAML")
      .and.not.match(/^\s+at /m);
  });

  it("exits 2 when asked to keep a cluster offline", async () => {
    const { exitCode, output } = await verify(["-", "--offline", "--keep", "always"], KUBELET, noEngine);
    expect(exitCode).to.equal(2);
    expect(output).to.include("--keep");
  });
});
