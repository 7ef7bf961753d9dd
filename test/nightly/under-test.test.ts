import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { withDebianPackages, withDebianTree } from "../../lib/providers/kind/engine/debian.js";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { runCli } from "../support/cli.js";
import { folderOfScripts } from "../support/programs.js";
import { ON_PACKAGES, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

const ONE_POD = ["--lanes", "1", "--grep", "runs a pod|pulls from"];

describe("what is put on the workers", () => {
  const host = useEngine();

  it("runs a kubelet that is ahead of every image and lacks flags of ours and of kubeadm's, on a given runtime", async () => {
    const kubelet = await alteredKubelet(host.engine, "1.34.3", {
      "v1.34.3": "v1.52.0",
      global_housekeeping_interval: "global_housekeeping_intervaX",
      "pod-infra-container-image": "pod-infra-container-imagX",
    });
    const runtime = temporaryFolder();
    await withDebianTree("trixie", ["containerd"], undefined, async (tree) =>
      cpSync(tree, runtime, { recursive: true, verbatimSymlinks: true }),
    );
    const subject = ["--kubelet", kubelet, "--runtime", runtime, "--image-source", "packages"];
    const report = await Sandbox.on(host.engine).run("surroundings", ONE_POD, { subject }).endsWith(0);

    expect(report.specs.map(({ outcome }) => outcome)).to.eql(["passed", "passed"]);
    const [, commandLine] = report.caseOf("runs a pod").notes!;
    expect(commandLine)
      .to.include(" --housekeeping-interval=1s")
      .and.not.match(/global-housekeeping|pod-infra/);
    expect(report.run.targets[0]?.software).to.include({ kubelet: "1.52.0", cgroupDriver: "systemd" });
    expect(report.run.targets[0]?.software?.runtime).to.match(/^containerd 1\.7\./);
    expect(report.run.notices.filter(({ text }) => text.includes("unproven"))).to.have.lengthOf(1);
  });

  it("runs every pod by a crun that brings its own libraries and libc, and leaves that alone under --reuse", () =>
    withDebianTree("forky", ["crun"], undefined, async (runtime) => {
      const sandbox = Sandbox.on(host.engine);
      const subject = ["--kubernetes", "1.21", "--image-source", "packages", "--runtime", runtime];
      const run = () =>
        sandbox.run("surroundings", ["--lanes", "1", "--grep", "runs a pod", "--reuse"], { subject }).endsWith(0);
      const startOfRuntime = async (cluster: string) =>
        host.engine.docker(["exec", `${cluster}-worker`, "systemctl", "show", "-p", "MainPID", "containerd"]);

      try {
        const first = await run();
        const [cluster] = sandbox.records();
        const before = await startOfRuntime(cluster!);
        await run();

        expect(first.run.targets[0]?.software?.ociRuntime).to.match(/^crun /);
        expect(first.output).to.match(/the workers get crun, .*libc\.so\.6/);
        expect(await startOfRuntime(cluster!)).to.equal(before);
      } finally {
        for (const cluster of sandbox.records()) await sandbox.cli("clean", cluster);
      }
    }));

  it("is exit 2 before any boot, with the library's name, when a program lacks one", () =>
    withDebianPackages("trixie", ["crun"], undefined, async ({ crun }) => {
      const { exitCode, output } = await runCli([
        "run",
        ...ON_PACKAGES,
        "--grep",
        "^Probes",
        "--runtime",
        crun.root,
        "--report-dir",
        temporaryFolder(),
      ]);

      expect(output)
        .to.match(/crun needs libyajl\.so\.2, which the node image lacks/)
        .and.not.include("is created");
      expect(exitCode).to.equal(2);
    }));

  it("is exit 1, in the runtime's own words, when the given one does not start", async () => {
    const runtime = folderOfScripts({
      containerd: '[ "$1" = -v ] || { echo "containerd: no such luck" >&2; exit 1; }',
    });
    const report = await Sandbox.on(host.engine)
      .run("surroundings", [...ONE_POD, "--runtime", runtime])
      .endsWith(1);

    expect(report.caseOf("runtime-swap").problem?.message).to.match(/does not start on \S+: containerd: no such luck/);
  });

  it("imports the workload with the node's snapshotter", async () => {
    const config = join(temporaryFolder(), "kind.yaml");
    const containerdConfigPatches = ['[plugins."io.containerd.grpc.v1.cri".containerd]\nsnapshotter = "native"'];
    writeFileSync(
      config,
      JSON.stringify({ kind: "Cluster", apiVersion: "kind.x-k8s.io/v1alpha4", containerdConfigPatches }),
    );
    const args = ["--lanes", "1", "--grep", "runs a pod", "--kind-config", config];
    const report = await Sandbox.on(host.engine).run("surroundings", args, { subject: ON_PACKAGES }).endsWith(0);

    expect(report.caseOf("runs a pod").notes![2]).to.match(/^\s*"Snapshotter": "native",$/);
  });
});
