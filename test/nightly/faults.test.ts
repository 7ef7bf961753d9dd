import { expect } from "chai";
import type { Ended } from "../support/cli.js";
import type { Report } from "../support/report.js";
import { outcomesOf, Sandbox, useEngine } from "../support/sandbox.js";

const ONE_QUICK_LANE = ["--lanes", "1", "--timeout-scale", "0.5"];

describe("faults", () => {
  const host = useEngine();

  /** Runs a file of faults on one node, and declares a test for each, from its outcome and its message. */
  function describeFaults(file: string, exitCode: number, expected: Record<string, [string, RegExp?]>): void {
    let sandbox: Sandbox;
    let report: Report;

    before(async () => {
      sandbox = Sandbox.on(host.engine);
      report = await sandbox.run(file, ONE_QUICK_LANE).endsWith(exitCode);
    });

    for (const [title, [outcome, message = /^$/]] of Object.entries(expected)) {
      it(`${title}: ${outcome}, and it began on a clean node`, () => {
        const result = report.caseOf(title);
        expect(result.problem?.message ?? "").to.match(message);
        expect(result.outcome).to.equal(outcome);
        expect(result.notes).to.include("the node was clean");
      });
    }

    it("gives each spec one outcome, and leaves nothing behind", async () => {
      expect(report.specs).to.have.lengthOf(Object.keys(expected).length);
      await sandbox.expectNothingLeft();
    });
  }

  describe("of the cluster", () => {
    describeFaults("cluster-faults", 1, {
      "the kubelet is killed": ["failed", /^the kubelet crashed: it was ended by signal 9/],
      "the kubelet crashes": ["failed", /^the kubelet crashed: /],
      "the kubelet freezes": ["failed", /^waited \d+ s until pod \S+ is Running; last saw: Pending/],
      "the worker dies": ["error", /^the node \S+ cannot be reached: .*\nThen: waited/],
      "the worker comes back with another address": ["error", /^the node \S+ was restarted during the spec/],
      "the API server pauses": ["error", /got no answer within/],
      "nothing happens": ["passed"],
    });
  });

  describe("of a user's spec", () => {
    describeFaults("spec-faults", 3, {
      "its process is killed": ["error", /^the lane's process ended with SIGKILL/],
      hangs: ["error", /^the spec did not end within its 15 s/],
      spins: ["error", /^the spec did not end within its 15 s, and blocks its process/],
      "leaks a pod": ["passed"],
      "rejects late": ["error", /^an error that the spec did not await: too late/],
      "runs during the late rejection": ["passed"],
      "forgets an await": ["error", /an await is missing/],
      "has a hook that throws after it": ["error", /^the hook broke/],
      "does nothing": ["passed"],
    });
  });

  describe("in the other lives of a node", () => {
    describeFaults("other-lives", 1, {
      "keeps its guards and its log through a reboot, and calls no cloud": ["passed"],
      "crashes before a reboot": ["failed", /^the kubelet crashed: /],
      "is killed with a cordoned Node": ["error", /^the lane's process ended with SIGKILL/],
      "is killed with everything changed": ["error", /^the lane's process ended with SIGKILL/],
      "closes its relays": ["passed"],
    });
  });

  it("passes no wrong spec and every right one, and restarts no node for them", async () => {
    const report = await Sandbox.on(host.engine).run("wrong", ["--lanes", "2"]).endsWith(1);
    const allowed: Record<string, string[]> = { Wrong: ["failed", "error"], Right: ["passed"] };
    expect(report.specs.filter(({ suite, outcome }) => !allowed[suite]!.includes(outcome))).to.eql([]);
    expect(report.output).to.not.match(/restarting the node|not run/);
  });

  describe("of the kubelet, the runtime and containers", () => {
    let report: Report & Ended;
    const cluesOf = (title: string) =>
      report
        .caseOf(title)
        .clues!.map(({ source, text }) => `${source}: ${text}`)
        .join("\n");

    before(async () => {
      report = await Sandbox.on(host.engine).run("crashes", ["--lanes", "2"]).endsWith(1);
    });

    it("fail the spec that was running, unless it asked for them", () => {
      expect(outcomesOf(report)).to.include({
        "the kubelet aborts": "failed",
        "the runtime aborts": "failed",
        "the kubelet is killed from outside": "failed",
        "a script kills the kubelet unannounced": "failed",
        "the kubelet is killed again after a call of kill()": "failed",
        "the kubelet's output has a report of a race": "failed",
        "the spec restarts a kubelet that it shares": "error",
        "the spec calls kill()": "passed",
        "the spec leaves the kubelet stopped": "passed",
        "the spec writes a large file": "passed",
        "the spec kills the kubelet": "passed",
        "the spec restarts the runtime": "passed",
        "the spec expects a refusal": "passed",
      });
      expect(report.caseOf("after the spec has failed").problem!.message).to.match(/^the kubelet crashed/);
      expect(report.caseOf("runtime aborts").problem!.message).to.match(/^the runtime crashed: SIGABRT.*goroutine/s);
    });

    it("are explained by events, exit codes, output and the kubelet's errors", () => {
      expect(cluesOf("prints a Secret")).to.include("exited with code 7 (Error)\nmy last words are [redacted]");
      expect(cluesOf("cannot start"))
        .to.match(/^events of pod .*\/absent/m)
        .and.match(/^kubelet log: .*\/absent/ms);
      expect(report.evidenceOf(report.caseOf("cannot start"))["containerd.log"]).to.include("/absent");
    });

    it("leave no value of a Secret, a variable or a header in a report", () => {
      const evidence = report.specs.filter(({ artifacts }) => artifacts).map((spec) => report.evidenceOf(spec));
      expect(JSON.stringify([report.run, report.output, evidence])).to.not.match(/open-sesame|b3Blbi1zZXNhbW/);
    });
  });

  it("quotes an API server that crash-loops at boot", async () => {
    const config = ["--kind-config", "test/fixtures/specs/crash-looping.kind.yaml", "--lanes", "1"];
    const report = await Sandbox.on(host.engine).run("waiting", config).endsWith(3);
    expect(report.caseOf("cluster-create").problem!.message).to.match(/kube-apiserver keeps crashing.*absent\/policy/s);
  });

  it("quotes an API server that crash-loops later", async () => {
    const run = Sandbox.on(host.engine).run("waiting", ["--lanes", "1"]);
    const controlPlane = (await run.reached("waiting")).replace("worker", "control-plane");
    const spoil = `sed -i 's/- kube-apiserver$/&\\n    - --no-such-flag/' /etc/kubernetes/manifests/kube-apiserver.yaml
      until grep -qs no-such-flag /var/log/pods/*/kube-apiserver/*.log; do sleep 1; done`;
    await host.engine.docker(["exec", controlPlane, "sh", "-c", spoil]);
    run.mark("go on");
    const report = await run.endsWith(3);
    expect(report.caseOf("goes last").problem!.message).to.match(/kube-apiserver .*unknown flag: --no-such-flag/s);
  });

  it("ends a run whose API server never answers again", async () => {
    const sandbox = Sandbox.on(host.engine);
    const run = sandbox.run("waiting", ["--lanes", "1", "--timeout-scale", "0.3"]);
    const worker = await run.reached("waiting");
    await host.engine.docker(["exec", worker.replace("worker", "control-plane"), "pkill", "-STOP", "kube-apiserver"]);
    run.mark("go on");
    const report = await run.endsWith(3);

    expect(outcomesOf(report)).to.eql({ "goes first": "passed", "waits for the test": "passed", "goes last": "error" });
    expect(report.caseOf("goes last").problem!.message).to.match(/^not run, .*the API server does not answer/);
    await sandbox.expectNothingLeft();
  });
});
