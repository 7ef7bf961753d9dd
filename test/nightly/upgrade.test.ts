import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { readResults } from "../../lib/report/store/stored.js";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("one kubelet after another", () => {
  const host = useEngine();

  async function qualify(exitCode: number, args: string[], grep = "^Upgrade ") {
    const folder = temporaryFolder();
    const common = ["--image-source", "packages", "--grep", grep, "--report-dir", folder];
    const ended = await Sandbox.on(host.engine).cli("qualify", ...args, ...common);
    expect(ended.exitCode, ended.output).to.equal(exitCode);
    return { ...ended, ...(await readResults(folder)).qualification! };
  }

  it("qualifies a patch under which no container restarts", async () => {
    const { upgrade } = await qualify(0, ["--baseline", "1.34.0", "--candidate", "1.34.3"]);
    expect(upgrade).to.deep.include({ restarts: [], differIn: ["kubelet"], controlPlane: "1.34.3" });
    expect(upgrade?.running).to.be.above(10);
  });

  it("rejects a build that no longer knows its containers, in the kubelet's words", async () => {
    const candidate = await alteredKubelet(host.engine, "1.34.3", {
      "io.kubernetes.container.hash": "io.kubernetes.container.hasX",
    });
    const { stdout } = await qualify(1, ["--baseline", "1.34.3", "--candidate", candidate], "^Upgrade .* every kind");
    expect(stdout).to.match(/^Rejected: .*restarts \d+ of .*definition changed, will be restarted/m);
  });

  it("rejects a config with which the kubelet cannot start on its state files", async () => {
    const config = join(temporaryFolder(), "kubelet.yaml");
    writeFileSync(config, "{ cpuManagerPolicy: static, kubeReserved: { cpu: 100m } }");
    const sides = ["--baseline", "1.34.3", "--candidate", "1.34.3", "--candidate-kubelet-config", config];
    const { stdout, upgrade } = await qualify(1, sides, "^Upgrade .* every kind");
    expect(upgrade?.differIn).to.eql(["config"]);
    expect(stdout).to.include("does not start").and.include("checkpoint");
  });

  it("gives a node its own kubelet back after a spec, and after a killed lane", async () => {
    const sandbox = Sandbox.on(host.engine);
    sandbox.env.TEST_KUBELET = await alteredKubelet(host.engine, "1.34.3", { "v1.34.3": "v1.34.9" });
    const report = await sandbox.run("replace", ["--lanes", "1"]).endsWith(3);

    expect(report.specs.map(({ outcome }) => outcome)).to.eql(["passed", "error", "passed"]);
  });
});
