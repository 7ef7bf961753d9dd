import { expect } from "chai";
import { escapeRegExp } from "../../lib/base/text.js";
import type { CaseResult } from "../../lib/model/results.js";
import { weighAsLanes } from "../../lib/providers/kind/node/cpu-shares.js";
import { alteredKubelet } from "../support/altered-kubelet.js";
import { AWKWARD_KUBELET, fillUpTo, furnishNamespaces, injectInto } from "../support/awkward-cluster.js";
import { runCli } from "../support/cli.js";
import { permissionsIn, permissionsNeeded, shippedRules } from "../support/cluster-role.js";
import { keepTheirCluster, type TheirCluster } from "../support/existing-cluster.js";
import { expectValidReports, readReport } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";
import { temporaryFolder } from "../support/temporary.js";

/** The run's own namespaces, and those of a fifth of the specs. */
const SOME = /^nodeproof-\w+(-shell|-\w+-\d*[37])?$/;
const ALL = /^nodeproof-/;
const OWN = ["--spec", "test/fixtures/specs/premises.spec.ts"];

describe("an awkward existing cluster", () => {
  const host = useEngine();
  let sandbox: Sandbox;
  let theirs: TheirCluster;
  let furnisher: { stop: () => void } | undefined;

  const onWorker = (...command: string[]) => host.engine.docker(["exec", theirs.worker.name, ...command]);
  const restartKubelet = () => theirs.worker.control.service.stop().then(() => theirs.worker.control.start());
  const lines = (cases: CaseResult[]) => cases.map(({ title, problem }) => `${title}: ${problem?.message}`);

  /** For as long as it runs, the worker has no /bin/sh. */
  async function run(...args: string[]) {
    const folder = temporaryFolder();
    const cluster = ["--kubeconfig", theirs.kubeconfig, "--context", "least", "--allow-host-access", "--allow-skips"];
    await onWorker("mv", "/bin/sh", "/bin/no-sh");
    const ended = await runCli(["run", ...cluster, "--report-dir", folder, ...args]).finally(() =>
      onWorker("mv", "/bin/no-sh", "/bin/sh"),
    );
    const report = readReport(folder);
    await expectValidReports(report);
    return { ...report, ...ended };
  }

  before(async () => {
    sandbox = Sandbox.on(host.engine);
    theirs = await keepTheirCluster(sandbox, AWKWARD_KUBELET);
    // The cluster was kept by a run of one lane.
    await weighAsLanes({ engine: host.engine, signal: theirs.api.signal }, [theirs.worker.name], 16);
    furnisher = furnishNamespaces(theirs.api);
    await fillUpTo(theirs, { cpu: "800m", memory: "1Gi" });
  });
  after(async () => {
    furnisher?.stop();
    await sandbox.cli("clean");
  });

  it("skips a user's spec for a premise that it relies on, passed or not, and for no other", async () => {
    await injectInto(theirs, ALL);
    const ran = await run(...OWN, "--lanes", "8");
    for (const [title, outcome] of Object.entries(outcomesOf(ran)))
      expect(outcome, `${title}: ${ran.caseOf(title).problem?.message}`).to.equal(title.split(":")[0]);
    const messageOf = (title: string) => ran.caseOf(title).problem?.message;
    expect(messageOf("reads the class")).to.include("the LimitRange defaults set resources.");
    expect(messageOf("waits for its pod's end")).to.include("injected the container a-proxy");
    expect(messageOf("requests more than the default limit")).to.include("the LimitRange defaults makes");
    expect(messageOf("needs more CPU than is free")).to.include("no room for its pods: OutOfcpu");
    expect(messageOf("assumes a quota")).to.include("cpuCFSQuota: true");
    expect(messageOf("is wrong about something else")).to.match(/a-proxy.*not known to rely/s);
    expect(ran.exitCode, ran.output).to.equal(1);
  });

  it("still fails a kubelet that has a bug, with every pod changed", async () => {
    const misspelt = { "Kubernetes-managed hosts file": "Kubernetes-damaged hosts file" };
    const kubelet = await alteredKubelet(host.engine, "1.34.3", misspelt);
    const titles = ["a hosts file with localhost", "leaves the hosts file to a container", "expands $(VAR) in args"];
    await injectInto(theirs, ALL);
    await onWorker("mv", "/usr/bin/kubelet", "/usr/bin/sound-kubelet");
    await host.engine.docker(["cp", kubelet, `${theirs.worker.name}:/usr/bin/kubelet`]);
    await restartKubelet();
    const ran = await run("--grep", titles.map(escapeRegExp).join("|")).finally(async () => {
      await onWorker("mv", "/usr/bin/sound-kubelet", "/usr/bin/kubelet");
      await restartKubelet();
    });
    const outcomes = ran.specs.map(({ title, outcome }) => [titles.findIndex((each) => title.includes(each)), outcome]);
    expect(Object.fromEntries(outcomes), ran.output).to.eql({ 0: "failed", 1: "failed", 2: "passed" });
    expect(ran.exitCode).to.equal(1);
  });

  it("has no failure and no error in any built-in spec, under the shipped role", async () => {
    await injectInto(theirs, SOME);
    const { specs, run: whole, exitCode, output } = await run("--lanes", "16");
    expect(lines(whole.cases.filter(({ outcome }) => outcome === "failed" || outcome === "error"))).to.eql([]);
    expect(exitCode, output).to.equal(0);
    expect(permissionsIn(shippedRules())).to.include.members(await permissionsNeeded(theirs.controlPlane.shell));
    expect(lines(specs).filter((line) => line.includes("needs a shell"))).to.eql([]);
    const due = specs.filter(({ skippedFor }) => skippedFor !== "access" && skippedFor !== "version");
    const passed = due.filter(({ outcome }) => outcome === "passed");
    console.log(`      ${passed.length} of ${due.length} passed`);
    expect(passed.length / due.length, "the share of the specs that prove something").to.be.above(0.7);
  }).timeout(3_600_000);
});
