import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { sharedController } from "../../lib/base/abort.js";
import { poll } from "../../lib/base/poll.js";
import { isKubeletDenial } from "../../lib/kube/api-error.js";
import type { Pod } from "../../lib/kube/objects.js";
import { CONFIG_FILE } from "../../lib/kubelet/node-files.js";
import { makeScratchFolder } from "../../lib/kubelet/scratch-folders.js";
import { sight } from "../../lib/providers/existing/node-watch.js";
import { resolveNodeImage } from "../../lib/providers/kind/image/node-image.js";
import { registryImage, workloadLayer } from "../../lib/providers/kind/image/support-images.js";
import { KindRegistry } from "../../lib/providers/kind/registry.js";
import { startCli } from "../support/cli.js";
import { permissionsIn, permissionsNeeded, rulesText, shippedRules } from "../support/cluster-role.js";
import { keepTheirCluster, type TheirCluster } from "../support/existing-cluster.js";
import { expectValidReports, readReport } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

const OWN = ["--spec", "test/fixtures/specs/access.spec.ts"];
const ENDLESS = ["run", ...OWN, "--grep", "first pod", "--repeat", "100", "--lanes", "1"];

describe("an existing cluster, with no engine in reach", () => {
  const host = useEngine();
  let sandbox: Sandbox;
  let theirs: TheirCluster;
  let untouched: object;

  const env = {
    DOCKER_HOST: "unix:///absent",
    PATH: "/absent",
    NODEPROOF_HOME: temporaryFolder(),
    KUBECONFIG: "/absent",
  };
  const start = (args: string[], context = "least") =>
    startCli([...args, "--kubeconfig", theirs.kubeconfig, "--context", context], { env });

  async function report(exitCode: number, args: string[], context?: string) {
    const folder = temporaryFolder();
    const ended = await start([...args, "--report-dir", folder], context).ended;
    expect(ended.exitCode, ended.output).to.equal(exitCode);
    await expectValidReports(readReport(folder));
    return { ...readReport(folder), ...ended };
  }

  const podsOfRuns = async () =>
    (await theirs.api.list<{ metadata: { name: string } }>("/api/v1/pods")).filter(({ metadata }) =>
      metadata.name.startsWith("idle-"),
    );

  before(async () => {
    sandbox = Sandbox.on(host.engine);
    theirs = await keepTheirCluster(sandbox);
    untouched = await theirs.state();
  });
  afterEach("it is as it was", async () => expect(await theirs.state()).to.eql(untouched));
  after(() => sandbox.cli("clean"));

  it("runs pods specs on the worker, and skips what Pod Security forbids and what needs more access", async () => {
    const ran = await report(0, ["run", ...OWN, "--skip", "^Beyond", "--allow-skips"]);
    expect(ran.run.targets.map(({ id }) => id)).to.eql([theirs.worker.name]);
    expect(Object.values(outcomesOf(ran))).to.eql([
      "passed",
      "passed",
      "passed",
      "passed",
      "skipped",
      "skipped",
      "skipped",
    ]);
    expect(ran.caseOf("as root where it may").problem!.message).to.include('violates PodSecurity "restricted');
    expect(ran.caseOf("wrote on the node").problem!.message).to.include("--allow-host-access");
    expect(ran.stdout).to.match(/the server is https.*the nodes to test are.*will create.*started/s);

    const again = await report(0, ["run", ...OWN, "--skip", "^Beyond", "--allow-skips"]);
    const sides = ["--baseline", ran.folder, "--candidate", again.folder, "--report-dir", temporaryFolder()];
    const qualified = await startCli(["qualify", ...sides], { env }).ended;
    expect(qualified.exitCode, qualified.output).to.equal(0);
  });

  it("skips what RBAC forbids, which is no answer", async () => {
    const ran = await report(3, ["run", ...OWN, "--grep", "first pod|typed clients"], "no-exec");
    expect(ran.caseOf("first pod as nobody, in a namespace of its own"))
      .to.include({ outcome: "skipped" })
      .and.nested.property("problem.message")
      .that.matches(/^the cluster forbids it: .*"pods\/exec"/);
    expect(ran.stdout).to.include("--allow-skips");
  });

  it("runs host specs when they are allowed, with the workload from a registry that needs a secret", async () => {
    const { signal } = sharedController();
    const context = { engine: host.engine, signal, say: console.log };
    const image = await resolveNodeImage(context, { image: host.image });
    const source = {
      ...(await registryImage(context, image)),
      workloadLayer: await workloadLayer(context, image),
      architecture: "amd64",
    };
    const registry = await KindRegistry.start(source, theirs.name, signal, { authentication: true });
    const ports = await host.engine.docker([
      "ps",
      "--format",
      "{{.Ports}}",
      "--filter",
      `label=nodeproof.cluster=${theirs.name}`,
    ]);
    expect(ports, "the registry's ports").to.match(/^127\.0\.0\.1:\d+->5000\/tcp$/);
    await registry.push("library/busybox:1.37");
    await theirs.worker.shell.writeFile(registry.mirrorFile.path, registry.mirrorFile.content);
    const secret = join(temporaryFolder(), "config.json");
    writeFileSync(secret, JSON.stringify({ auths: { [registry.host]: registry.credentials } }));
    const args = ["run", ...OWN, "--grep", "^Host|first pod", "--allow-host-access", "--image-registry", registry.host];

    expect((await report(3, args)).caseOf("workload").problem!.message).to.match(/cannot pull .*--pull-secret/s);
    const ran = await report(0, [...args, "--pull-secret", secret]);
    expect(Object.values(outcomesOf(ran))).to.eql(["passed", "passed"]);
    expect(JSON.stringify(ran.run)).to.not.include(registry.credentials.password);
  });

  it("removes its namespaces on SIGINT, and clean removes those of a killed run but not of a living one", async () => {
    const killed = start([...ENDLESS, "--report-dir", temporaryFolder()]);
    await killed.until("it has a pod", async () => (await podsOfRuns())[0]);
    expect((await start(["clean"]).ended).stdout).to.match(/^left nodeproof-\w+: its run is alive/);
    killed.kill("SIGKILL");
    await killed.ended;
    expect((await start(["clean"]).ended).stdout).to.match(/^removed nodeproof-/);

    const interrupted = start([...ENDLESS, "--report-dir", temporaryFolder()]);
    await interrupted.until("it has a pod", async () => (await podsOfRuns())[0]);
    interrupted.kill("SIGINT");
    expect((await interrupted.ended).exitCode).to.equal(130);
  });

  /** Runs specs until something is done to the cluster while one of them has a pod. */
  async function upsetBy(upset: () => Promise<unknown>, args: string[], context?: string) {
    const folder = temporaryFolder();
    const started = start([...args, "--report-dir", folder], context);
    await started.until("it has a pod", async () => (await podsOfRuns())[0]);
    await upset();
    return { ...(await started.ended), ...readReport(folder) };
  }

  async function restoreKubelet(script = "") {
    await theirs.worker.shell.sh(`${script}\nsystemctl restart kubelet`);
    await sight(theirs.api, theirs.worker.name);
    untouched = { ...untouched, kubelets: (await theirs.state()).kubelets };
    // The node controller takes a moment to lift the taint of a node that was unreachable.
    await poll(async () => expect(await theirs.state()).to.eql(untouched), { patience: 60, intervalMs: 2000 });
  }

  it("fails a kubelet that is killed", async () => {
    const kill = () => theirs.worker.shell.sh("systemctl kill --signal KILL --kill-who main kubelet");
    const ran = await upsetBy(kill, [...ENDLESS, "--bail"]).finally(restoreKubelet);
    expect(ran.exitCode, ran.output).to.equal(1);
    expect(ran.caseOf("kubelet-watch").problem!.message).to.include("crashed or was restarted");
  });

  it("gives up a kubelet that is dead, blames no spec, and leaves nothing", async () => {
    const ran = await upsetBy(() => theirs.worker.shell.sh("systemctl stop kubelet"), ENDLESS).finally(restoreKubelet);
    expect(ran.exitCode, ran.output).to.equal(3);
    expect(ran.caseOf("kubelet-watch").problem!.message).to.include("was lost");
    expect(ran.caseOf("namespace-delete").outcome).to.equal("passed");
  });

  it("fails a kubelet that has lost its client CA, and knows its refusal of a log", async () => {
    const { api, worker } = theirs;
    const lose = "s|clientCAFile: .*|clientCAFile: /var/lib/kubelet/pki/kubelet.crt|";
    await worker.shell.sh('sed -i.sound "$1" "$2"; systemctl restart kubelet', lose, CONFIG_FILE);
    try {
      await sight(api, worker.name);
      const denial = await api.text("/api/v1/namespaces/default/pods/bystander/log").catch(isKubeletDenial);
      expect(denial, "the refusal of a log is the kubelet's").to.equal(true);
      const ran = await report(1, ["run", ...OWN, "--grep", "first pod"]);
      expect(ran.specs[0]!.problem!.message).to.include("the kubelet refuses the API server");
    } finally {
      await restoreKubelet(`mv ${CONFIG_FILE}.sound ${CONFIG_FILE}`);
    }
  });

  it("stops when its credentials are revoked, names its privileged pod, and that ends by itself", async () => {
    const { api, worker } = theirs;
    const revoke = () => api.delete("/api/v1/namespaces/default/serviceaccounts/revocable");
    const ran = await upsetBy(revoke, [...ENDLESS, "--grep", "^Host", "--allow-host-access"], "revocable");
    expect(ran.exitCode, ran.output).to.equal(3);
    const [, run, pod] = /privileged pod (\S+)-shell\/(\S+) is left/.exec(ran.output) ?? [];
    expect(ran.output).to.include(`nodeproof clean ${run} --kubeconfig ${theirs.kubeconfig}`);
    await makeScratchFolder(worker.shell, `${run}-left`);
    const phase = async () => (await api.get<Pod>(`/api/v1/namespaces/${run}-shell/pods/${pod}`)).status?.phase;
    await poll(async () => expect(await phase()).to.equal("Succeeded"), { patience: 240, intervalMs: 5000 });
    expect((await start(["clean", run!]).ended).stdout).to.match(/^removed nodeproof-/);
  });

  it("verifies a file against every node, and no worker against the control plane", async () => {
    const file = join(temporaryFolder(), "kubelet.yaml");
    const withPeriod = (period: string) =>
      writeFileSync(
        file,
        `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nsyncFrequency: ${period}\n`,
      );
    withPeriod("60s");
    expect((await report(0, ["verify", file])).stdout).to.include("group 1 of 1, 2 nodes");
    await report(0, ["verify"]);

    await theirs.worker.control.apply({ kubelet: { syncFrequency: "2m" } });
    untouched = await theirs.state();
    expect((await report(1, ["verify", file])).output).to.include(
      `syncFrequency is 2m0s, not 60s, on ${theirs.worker.name}`,
    );
    expect((await report(0, ["verify"])).output).to.match(/the groups differ in .*syncFrequency/);
    await theirs.worker.control.apply({});
    untouched = await theirs.state();
  });

  it("passes the built-in specs under the shipped role, which has exactly what they ask for", async () => {
    const { specs } = await report(0, ["run", "--allow-host-access", "--allow-skips"]);
    const needed = await permissionsNeeded(theirs.controlPlane.shell);
    expect(permissionsIn(shippedRules()), `the role, which should have these ${rulesText(needed)}\n`).to.eql(needed);
    const passed = specs.filter(({ outcome }) => outcome === "passed");
    console.log(`      ${passed.length} passed`);
    expect(passed).to.have.length.above(150);
  });
});
