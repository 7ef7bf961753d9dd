import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { KIND_LABEL } from "../../lib/providers/kind/ownership.js";
import type { CaseResult } from "../../lib/model/results.js";
import type { Ended } from "../support/cli.js";
import { expectValidReports, readReport, type Report } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine, type StartedRun } from "../support/sandbox.js";

const SYSCTLS = ["vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"];
// A node's event is named like `cluster-worker.18f49f5c92c990d3`, whose end has the shape of a bootstrap token.
const SECRET = /PRIVATE KEY|LS0tLS1CRUdJTi|(?<![\w-])[a-z0-9]{6}\.[a-z0-9]{16}\b(?!\.)|open-sesame/;

function expectNoSecret(folder: string): void {
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
    const text = readFileSync(join(entry.parentPath, entry.name), "utf8");
    expect(SECRET.exec(text)?.[0], entry.name).to.equal(undefined);
  }
}

describe("nodeproof run on a real cluster", () => {
  const host = useEngine();

  async function untilBooting(sandbox: Sandbox, run: StartedRun, besides: string[] = []): Promise<string> {
    const own = () => sandbox.records().filter((name) => !besides.includes(name));
    await run.until("a node exists", async () => (await sandbox.containers(own()))[0]);
    return own()[0]!;
  }

  describe("with a spec of each outcome", () => {
    const sysctls = () => SYSCTLS.map((name) => `${name}=${readFileSync(`/proc/sys/${name}`, "utf8")}`);
    const sysctlsBefore = sysctls();
    let sandbox: Sandbox;
    let report: Report & Ended;

    before(async () => {
      sandbox = Sandbox.on(host.engine);
      const bugs = ["--known-bugs", "test/fixtures/specs/outcomes.bugs.yaml"];
      report = await sandbox.run("outcomes", ["--lanes", "2", ...bugs]).endsWith(1);
    });

    it("gives each its outcome", () => {
      expect(outcomesOf(report), report.output).to.eql({
        "runs a pod": "passed",
        "expects two pods where one runs": "failed",
        "lowers a pod's restart count": "passed",
        "lowers a restart count, and says so": "passed",
        "replays a scenario": "passed",
        "has a known bug whose check begins as a secret does": "known-bug",
        "has a bug": "error",
        "is for old kubelets": "skipped",
        "is for huge hosts": "skipped",
        "reads the metadata guard": "passed",
      });
      expect(report.caseOf("old kubelets").problem!.message).to.equal("applies to Kubernetes <1.20, not to 1.34.3");
      expect(report.caseOf("huge hosts").problem!.message).to.include("needs 4096 CPUs");
      expect(report.caseOf("has a bug").problem!.stack).to.include("outcomes.spec.ts");
    });

    it("fails for a breach of an invariant, and names the spec that met it", () => {
      const [breach, ...others] = report.run.cases.filter(({ kind }) => kind === "invariant");
      expect(others).to.eql([]);
      expect(breach!.outcome).to.equal("failed");
      expect(breach!.metBy).to.eql([report.caseOf("lowers a pod's restart count").id]);
      expect(breach!.problem!.checks![0]!.name).to.equal("restart-count-never-falls");
      expect(breach!.problem!.message).to.include(`Met by "Outcomes lowers a pod's restart count"`);
    });

    it("reaches the moment that a scenario's step is aimed at", () => {
      expect(report.caseOf("replays a scenario").notes ?? []).to.eql([]);
    });

    it("says what a failure waited for and saw, and how to rerun it", () => {
      const { problem, rerun } = report.caseOf("where one runs");
      expect(problem!.message).to.match(/^waited \d+ s until two pods run; last saw: expected 1 to equal 2/);
      expect(problem).to.include({ expected: "2", actual: "1" });
      expect(rerun).to.include("--grep '^Outcomes expects two pods where one runs$'");
      expect(report.stdout).to.include(rerun);
    });

    it("keeps a failure's evidence, and none of a pass", () => {
      const evidence = report.evidenceOf(report.caseOf("where one runs"));
      expect(evidence["kubelet.log"]).to.include("joined with");
      expect(evidence["kubelet-config.yaml"]).to.include("maxPods: 42");
      expect(evidence["kubelet-command-line.txt"]).to.include("--housekeeping-interval=1s");
      expect(evidence["pods.json"]).to.include("lonely-").and.include("PHRASE");
      expect(evidence["events.json"]).to.include('"reason": "Started"');
      expect(evidence["last-metrics.txt"]).to.include("kubelet_running_pods 1");
      expect(report.caseOf("runs a pod").artifacts).to.equal(undefined);
    });

    it("lets no key or token into the reports", () => {
      const journal = report.evidenceOf(report.caseOf("where one runs"))["kubelet.log"];
      expect(journal).to.include("leaking\n[redacted key]\njoined with [redacted token]");
      expectNoSecret(report.folder);
    });

    it("keeps the kubelet from the cloud metadata address", () => {
      expect(report.caseOf("metadata guard").notes).to.eql([
        "unreachable 169.254.0.0/16",
        "AWS_EC2_METADATA_DISABLED=true",
        "OutNoRoutes 0",
      ]);
    });

    it("leaves the host's sysctls alone, and nothing behind", async () => {
      expect(sysctls()).to.eql(sysctlsBefore);
      expect(sandbox.clusters.size).to.equal(1);
      await sandbox.expectNothingLeft();
    });
  });

  it("runs specs below exclusive side by side on one node, and holds each to its access", async () => {
    const report = await Sandbox.on(host.engine).run("access", ["--lanes", "4"]).endsWith(3);

    for (const { suite, title, outcome, problem } of report.specs) {
      expect(outcome, `${title}: ${problem?.message}`).to.equal(suite === "Beyond" ? "error" : "passed");
      if (suite === "Beyond") expect(problem!.message).to.match(/needs `access: "(host|exclusive)"` in useNode/);
    }
    const [first, second] = report.specs as [CaseResult, CaseResult];
    expect(first.notes![0], "their node").to.equal(second.notes![0]);
    expect(first.notes![1], "their namespace").to.not.equal(second.notes![1]);
    expect(first.lane).to.not.equal(second.lane);
  });

  it("keeps the evidence of a failed boot, and quotes the kubelet", async () => {
    const sandbox = Sandbox.on(host.engine);
    const config = ["--kind-config", "test/fixtures/specs/unbootable.kind.yaml", "--lanes", "1"];
    const report = await sandbox.run("waiting", config).endsWith(1);

    const boot = report.caseOf("cluster-create");
    expect(boot.outcome).to.equal("failed");
    expect(boot.problem!.message).to.match(/control-plane does not start: .*reserved CPU resources for static policy/);
    const evidence = report.evidenceOf(boot);
    expect(evidence["control-plane-journal.log"]).to.include("reserved CPU resources for static policy");
    expect(evidence["control-plane-kubelet-config.yaml"]).to.include("cpuManagerPolicy: static");
    expect(evidence["kind.log"]).to.include("Starting control-plane");
    expect(Object.values(outcomesOf(report))).to.eql(["error", "error", "error"]);
    expectNoSecret(report.folder);
    await sandbox.expectNothingLeft();
  });

  it("ends with 130 on SIGINT during the boot", async () => {
    const sandbox = Sandbox.on(host.engine);
    const run = sandbox.run("waiting", ["--lanes", "2"]);
    await untilBooting(sandbox, run);
    run.kill("SIGINT");
    const report = await run.endsWith(130);

    expect(report.run.interruptedBy).to.equal("SIGINT");
    expect(report.specs.map(({ skippedFor }) => skippedFor)).to.eql(["stopped", "stopped", "stopped"]);
    await sandbox.expectNothingLeft();
  });

  describe("with one run in the middle of a spec", () => {
    const foreign = `nodeproof-foreign-${process.pid}`;
    let sandbox: Sandbox;
    let alive: StartedRun;

    before(async () => {
      sandbox = Sandbox.on(host.engine);
      alive = sandbox.run("waiting", ["--lanes", "1"]);
      await alive.reached("waiting");
    });

    after(async () => {
      alive.kill("SIGTERM");
      await alive.ended;
      await sandbox.cli("clean");
      await host.engine.tryDocker(["rm", "--volumes", foreign]);
    });

    it("cleans up after a killed run, and spares the living run's cluster and a stranger's", async () => {
      await host.engine.docker(["create", "--name", foreign, "--label", `${KIND_LABEL}=${foreign}`, host.image]);
      const [living] = sandbox.records() as [string];
      const killed = sandbox.run("waiting", ["--lanes", "1"]);
      const orphan = await untilBooting(sandbox, killed, [living]);
      killed.kill("SIGKILL");
      await killed.ended;

      const report = readReport(killed.folder);
      await expectValidReports(report);
      expect(Object.values(outcomesOf(report))).to.eql(["error", "error", "error"]);

      const cleaned = await sandbox.cli("clean");
      expect(cleaned.exitCode, cleaned.output).to.equal(0);
      expect(cleaned.stdout).to.equal(`removed ${orphan}\nleft ${living}: its run, process ${alive.pid}, is alive\n`);
      expect(sandbox.processes().filter((command) => command.includes(orphan))).to.eql([]);
      expect(await sandbox.containers([orphan, living, foreign])).to.have.members([
        `${living}-control-plane`,
        `${living}-worker`,
        foreign,
      ]);
    });

    it("ends with 143 on SIGTERM, and keeps the results so far", async () => {
      alive.kill("SIGTERM");
      const report = await alive.endsWith(143);

      expect(outcomesOf(report)).to.eql({
        "goes first": "passed",
        "waits for the test": "error",
        "goes last": "skipped",
      });
      expect(report.caseOf("waits for the test").problem!.message).to.equal("interrupted by SIGTERM");
      await sandbox.expectNothingLeft();
    });
  });
});
