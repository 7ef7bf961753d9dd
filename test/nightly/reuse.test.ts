import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { fileSha256 } from "../../lib/providers/kind/image/archive.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("--reuse", () => {
  const host = useEngine();
  let sandbox: Sandbox;

  const start = (file: string, ...args: string[]) => sandbox.run(file, ["--reuse", "--lanes", "1", ...args]);

  async function describeNode(...args: string[]) {
    const report = await start("options", "--grep", "describes|finds", ...args).endsWith(0);
    const [node = "", kubelet] = report.caseOf("describes its node").notes!;
    return { node, kubelet, stdout: report.stdout };
  }

  function inOwnSandbox(): void {
    before(() => void (sandbox = Sandbox.on(host.engine)));
    after(async () => {
      await sandbox.cli("clean");
      await sandbox.expectNothingLeft();
    });
  }

  describe("with the image's kubelet", () => {
    inOwnSandbox();
    let node: string;

    before(async () => ({ node } = await describeNode()));

    it("runs on the last run's cluster, after undoing what was done to it", async () => {
      const spoil = "sed -i '$a maxPods: 3' /var/lib/kubelet/config.yaml; systemctl stop kubelet";
      await host.engine.docker(["exec", node, "sh", "-c", spoil]);
      const again = await describeNode();
      expect(again.node).to.equal(node);
      expect(again.stdout).to.include("reusing the cluster");
    });

    it("--retries makes a late pass flaky, and keeps each attempt's evidence", async () => {
      const report = await start("options", "--grep", "fails", "--retries", "2").endsWith(1);
      expect(outcomesOf(report)).to.eql({ "fails once": "flaky", "always fails": "failed" });
      expect(report.caseOf("fails once").earlierAttempts).to.have.lengthOf(1);
      expect(report.caseOf("always fails").earlierAttempts).to.have.lengthOf(2);
      expect(report.caseOf("always fails").artifacts![0]).to.include("-attempt-3/");
    });

    it("a flaky spec fails the run only with --strict", async () => {
      await start("options", "--grep", "fails once", "--retries", "1").endsWith(0);
      await start("options", "--grep", "fails once", "--retries", "1", "--strict").endsWith(1);
    });

    it("--repeat gives each round its own outcome", async () => {
      const report = await start("options", "--grep", "fails once", "--repeat", "3").endsWith(1);
      expect(outcomesOf(report)).to.eql({
        "fails once": "failed",
        "fails once (repeat 2)": "passed",
        "fails once (repeat 3)": "passed",
      });
    });

    it("--bail starts no spec after a failure", async () => {
      const report = await start("options", "--bail").endsWith(1);
      expect(Object.values(outcomesOf(report))).to.eql(["passed", "failed", "skipped", "skipped"]);
      expect(report.caseOf("always fails").problem!.message).to.equal("not run: --bail stopped the run");
      expect(sandbox.clusters.size).to.equal(1);
    });

    it("replaces a cluster whose kubelet has a stale address", async () => {
      const spoil = "sed -i -E 's/--node-ip=[0-9.]+/--node-ip=192.0.2.1/' /var/lib/kubelet/kubeadm-flags.env";
      await host.engine.docker(["exec", node, "sh", "-c", spoil]);
      const again = await describeNode();
      expect(again.stdout).to.include("has another address than its kubelet");
      node = again.node;
    });

    it("gives a cluster that is in use to no other run, and replaces one that has died", async () => {
      const holder = start("waiting");
      expect(await holder.reached("waiting")).to.equal(node);
      const other = await describeNode();
      expect(other.node).to.not.equal(node);
      holder.kill("SIGINT");
      await holder.endsWith(130);

      await host.engine.docker(["kill", other.node]);
      const third = await describeNode();
      expect(third.stdout).to.include("replacing the cluster");
      expect(await sandbox.containers()).to.have.members([third.node, third.node.replace("worker", "control-plane")]);
    });
  });

  describe("with --kubelet", () => {
    inOwnSandbox();
    const file = join(temporaryFolder(), "kubelet");

    before(async () => {
      const container = await host.engine.docker(["create", host.image]);
      await host.engine.docker(["cp", `${container}:/usr/bin/kubelet`, file]);
      await host.engine.docker(["rm", "--volumes", container]);
    });

    it("copies a changed binary in again", async () => {
      const nodes = [];
      for (const build of ["one", "two"]) {
        appendFileSync(file, build);
        const { node, kubelet } = await describeNode("--kubelet", file);
        expect(kubelet).to.equal(await fileSha256(file));
        nodes.push(node);
      }
      expect(nodes[1]).to.equal(nodes[0]);
    });

    it("blames a binary that does not start, in its own words", async () => {
      const script = `[ "$1" != --version ] || exec echo Kubernetes v1.34.3\necho "panic: a broken build" >&2; exit 2`;
      writeFileSync(file, `#!/bin/sh\n${script}\n`);
      const report = await start("options", "--kubelet", file).endsWith(1);
      expect(report.caseOf("kubelet-swap").outcome).to.equal("failed");
      expect(report.caseOf("kubelet-swap").problem!.message).to.include("does not start: panic: a broken build");
    });
  });
});
