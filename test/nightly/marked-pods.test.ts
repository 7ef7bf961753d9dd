import { expect } from "chai";
import { swapKubelet } from "../../lib/providers/kind/node/provision.js";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { keepTheirCluster } from "../support/existing-cluster.js";
import { Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

describe("marked pods on an existing cluster", () => {
  const host = useEngine();
  let sandbox: Sandbox;

  before(() => void (sandbox = Sandbox.on(host.engine)));
  after(() => sandbox.cli("clean"));

  it("live through the user's upgrades, hold up no drain, and go with clean", async () => {
    const theirs = await keepTheirCluster(sandbox);
    const cluster = ["--kubeconfig", theirs.kubeconfig, "--context", "least"];
    const run = (...args: string[]) =>
      sandbox.run("access", ["--grep", "first pod", ...args], { subject: cluster }).endsWith(0);
    const upgrade = async (texts: Record<string, string>) =>
      swapKubelet(theirs.worker, await alteredKubelet(host.engine, "1.34.3", texts));
    const namespaces = async () =>
      (await theirs.api.list<{ metadata: { name: string } }>("/api/v1/namespaces")).map(
        ({ metadata }) => metadata.name,
      );
    const untouched = await namespaces();

    const before = await run("--leave-pods", "1h");
    const qualify = ({ folder }: { folder: string }) =>
      sandbox.cli("qualify", "--baseline", before.folder, "--candidate", folder, "--report-dir", temporaryFolder());
    expect(before.run.markedPods?.left).to.have.lengthOf(2);
    // The bystander has no controller, and would hold up the drain itself.
    const drain = `export KUBECONFIG=/etc/kubernetes/admin.conf; kubectl label pod bystander stays=true
      kubectl drain "$1" --dry-run=server --delete-emptydir-data --pod-selector='!stays'`;
    expect(await theirs.controlPlane.shell.sh(drain, theirs.worker.name))
      .to.include("evicting pod nodeproof-marked-")
      .and.include("drained");

    await upgrade({ "v1.34.3": "v1.34.8" });
    const gentle = await qualify(await run());
    expect(gentle.stdout, gentle.output).to.match(
      /^Qualified: .*from kubelet 1\.34\.3 to 1\.34\.8, 2 ran on untouched/m,
    );

    await upgrade({ "v1.34.3": "v1.34.9", "io.kubernetes.container.hash": "io.kubernetes.container.hasX" });
    const after = await run();
    expect(after.run.markedPods?.found?.map(({ fate }) => fate))
      .to.include("restarted")
      .and.not.include("kept");
    const { stdout, output } = await qualify(after);
    expect(stdout, output).to.match(/^Rejected: .*definition changed/m);

    expect((await sandbox.cli("clean", ...cluster)).stdout).to.include("removed nodeproof-marked-");
    expect(await namespaces()).to.eql(untouched);
  });
});
