import { copyFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "chai";
import { sharedController } from "../../lib/base/abort.js";
import { withDebianPackages } from "../../lib/providers/kind/engine/debian.js";
import { withEngine } from "../../lib/providers/kind/engine/engine.js";
import { runCli } from "../support/cli.js";
import { CLAIMED_VERSION, WITH_MIRRORS, withMirror } from "../support/mirror.js";
import { readReport } from "../support/report.js";
import { holdDuringBlock, outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { grepFor, SLICE } from "../support/slice.js";
import { STAND_IN_VERSION } from "../support/stand-ins.js";
import { temporaryFolder } from "../support/temporary.js";

describe("the path of a user's run, on stand-ins for the official images", () => {
  const host = useEngine();
  const mirror = holdDuringBlock<string>((use) =>
    withEngine(undefined, (engine) => withMirror({ engine, signal: sharedController().signal, say: console.log }, use)),
  );
  const newKind = temporaryFolder();
  const PATH = [newKind, process.env.PATH].join(delimiter);
  const from = (registry: string, version = STAND_IN_VERSION) => [
    "--kubernetes",
    version,
    "--image-source",
    "registry",
    "--image-registry",
    registry,
  ];

  before(() =>
    withDebianPackages("sid", ["kind"], undefined, async ({ kind }) =>
      copyFileSync(join(kind.root, "usr/bin/kind"), join(newKind, "kind")),
    ),
  );

  function sandbox(): Sandbox {
    const made = Sandbox.on(host.engine);
    made.env.PATH = PATH;
    return made;
  }

  it("pulls each image from the mirror, and passes a slice of every suite with the newest kind", async () => {
    const folder = temporaryFolder();
    const titles = SLICE.filter((title) => !title.startsWith("DynamicKubeletConfig"));
    const { exitCode, output } = await runCli(
      ["run", ...from(mirror.value), ...grepFor(titles), "--lanes", "4", "--report-dir", folder],
      { env: { PATH } },
    );

    expect(exitCode, output).to.equal(0);
    const { run, specs } = readReport(folder);
    expect(specs).to.have.lengthOf(titles.length);
    const others = specs.filter(({ outcome }) => outcome !== "passed");
    expect(others.map(({ suite, outcome, problem }) => [suite, outcome, problem?.message])).to.eql([
      ["GracefulShutdown", "skipped", "needs dbus-daemon, which the node does not have"],
    ]);
    for (const name of ["kindest/node:v1.34.3", "busybox:1.37", "registry:2.8.3"])
      expect(output).to.include(`pulling ${mirror.value}/${name}`);
    expect(run.notices.filter(({ level }) => level === "warning")).to.eql([]);
    expect(run.targets[0]?.software?.runtime).to.match(/^containerd 2\./);
    const labels = await host.engine.docker([
      "image",
      "inspect",
      "--format",
      "{{json .Config.Labels}}",
      run.targets[0]!.image!,
    ]);
    expect(labels).to.not.include("nodeproof");
  });

  it("keeps an image's registry.mirrors, finds images under library/, and gives a user's cgroup driver to the runtime", async () => {
    const config = join(temporaryFolder(), "kubelet.yaml");
    writeFileSync(
      config,
      "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncgroupDriver: cgroupfs\n",
    );
    const args = ["--lanes", "1", "--kubelet-config", config];
    const report = await sandbox()
      .run("surroundings", args, { subject: from(`${mirror.value}/${WITH_MIRRORS}`) })
      .endsWith(0);

    expect(outcomesOf(report)).to.eql({
      "runs a pod": "passed",
      "has only critical pods of the cluster's own": "passed",
      "pulls from a registry": "passed",
      "needs a locked gate": "skipped",
      "needs a removed gate": "skipped",
    });
    expect(report.caseOf("needs a locked gate").problem?.message).to.include("locked to true");
    expect(report.caseOf("pulls from a registry").notes?.join()).to.include("https://new.nodeproof.test");
    expect(report.output).to.include(`pulling ${mirror.value}/${WITH_MIRRORS}/library/busybox:1.37`);
    expect(report.run.targets[0]?.software?.cgroupDriver).to.equal("cgroupfs");
    expect(report.output).to.not.include("is left as kind sets it");
  });

  it("patches the v1beta4 that kind writes for an image that claims a later release, with one notice", async () => {
    const args = ["--lanes", "1", "--grep", "only critical"];
    const report = await sandbox()
      .run("surroundings", args, { subject: from(mirror.value, CLAIMED_VERSION) })
      .endsWith(0);

    const [scheduler, api] = report.specs[0]!.notes!;
    expect(api).to.include("kubeadm.k8s.io/v1beta4");
    expect(scheduler).to.include("--leader-elect=false");
    expect(report.run.notices.filter(({ text }) => text.includes("unproven"))).to.have.lengthOf(1);
    expect(report.run.targets[0]?.software?.kubelet, "the kubelet that really ran").to.equal(STAND_IN_VERSION);
  });

  it("says which image the mirror lacks", async () => {
    const { exitCode, output } = await runCli([
      "run",
      ...from(mirror.value, "1.33"),
      "--report-dir",
      temporaryFolder(),
    ]);

    expect(output).to.match(/kindest\/node:v1\.33\.\d+ could not be pulled: .*manifest unknown/);
    expect(exitCode).to.equal(2);
  });
});
