import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "chai";
import { HostError, InputError } from "../../../lib/base/errors.js";
import { poll } from "../../../lib/base/poll.js";
import type { CaseResult } from "../../../lib/model/results.js";
import { overallVerdict, verdictOf } from "../../../lib/model/verdict.js";
import { PacedWriter } from "../../../lib/report/record/paced.js";
import { chooseReportFolder, openReporter, type Reporter } from "../../../lib/report/record/reporter.js";
import { readResults } from "../../../lib/report/store/stored.js";
import {
  Capture,
  NASTY,
  rejection,
  result,
  richFailure,
  run,
  SOFTWARE,
  STARTED,
  store,
  useScratch,
} from "./samples.js";

describe("the reporter", () => {
  const path = useScratch();
  const read = (name: string): string => readFileSync(path("out", name), "utf8");
  const eventually = <T>(check: () => T | Promise<T>): Promise<T> => poll(check, { patience: 30, intervalMs: 50 });
  let output: Capture;
  beforeEach(() => void (output = new Capture()));

  async function start(planned: CaseResult[], partial = false, command: "run" | "verify" = "run"): Promise<Reporter> {
    const reporter = await openReporter({ folder: path("out"), output, partial });
    const header = { id: "r", command, args: [], startedAt: STARTED, planHash: "h", strict: false };
    reporter.emit({ type: "run-started", header, targets: [{ id: "1.34.3", version: "1.34.3" }], planned });
    return reporter;
  }

  function finish(reporter: Reporter, results: CaseResult[]): ReturnType<Reporter["close"]> {
    results.forEach((each) => reporter.emit({ type: "case-finished", result: each }));
    reporter.emit({ type: "run-finished", finishedAt: STARTED });
    return reporter.close();
  }

  it("writes results as they arrive, and what has none yet as an error", async () => {
    const reporter = await start([result("a"), result("b")]);
    await eventually(() => expect(read("junit_nodeproof_01.xml")).to.include("did not finish"));
    reporter.emit({ type: "case-finished", result: result("a") });
    await eventually(async () => {
      const results = await readResults(path("out"));
      expect(results.runs[0]?.cases.map(({ outcome }) => outcome)).to.eql(["passed", "error"]);
      expect(overallVerdict(results)).to.equal("no-answer");
    });
    expect(verdictOf(await finish(reporter, [result("b")]))).to.equal("ok");
    expect(readdirSync(path("out"))).to.have.members([
      "results.json",
      "junit_nodeproof_01.xml",
      "summary.md",
      "index.html",
    ]);
    expect(read("junit_nodeproof_01.xml")).to.not.include("<error");
  });

  it("is not green when it was killed after the last spec", async () => {
    const reporter = await start([result("a")]);
    reporter.emit({ type: "case-finished", result: result("a") });
    expect(verdictOf(await reporter.close())).to.equal("no-answer");
    expect(read("junit_nodeproof_01.xml")).to.include('errors="1"');
  });

  it("keeps the host, a target's news, steps and the last result of a case", async () => {
    const reporter = await start([result("a")]);
    reporter.emit({ type: "host-known", host: { cgroupVersion: 1, cpus: 2, engine: "e" } });
    reporter.emit({ type: "target-updated", target: { id: "1.34.3", image: "i" } });
    reporter.emit({ type: "case-started", case: result("boot", "passed", { kind: "step" }) });
    const { host, targets, cases } = await finish(reporter, [result("a", "failed"), result("a", "flaky")]);
    expect(host?.cgroupVersion).to.equal(1);
    expect(targets).to.eql([{ id: "1.34.3", version: "1.34.3", image: "i" }]);
    expect(cases.map(({ id, outcome }) => `${id} ${outcome}`)).to.eql(["a flaky", "boot error"]);
  });

  it("removes its own stale JUnit files and no others", async () => {
    store(path("out"), [run([])]);
    for (const name of ["junit_nodeproof_07.xml", "junit_other_01.xml"]) writeFileSync(path("out", name), "old");
    await finish(await start([]), []);
    expect(existsSync(path("out", "junit_nodeproof_07.xml"))).to.equal(false);
    expect(read("junit_other_01.xml")).to.equal("old");
  });

  it("leaves an earlier report alone when the run never starts", async () => {
    store(path("out"), [run([], { id: "earlier" })]);
    await (await openReporter({ folder: path("out"), output })).close();
    expect((await readResults(path("out"))).runs[0]?.id).to.equal("earlier");
  });

  for (const name of ["results.json", "index.html", "summary.md"]) {
    it(`refuses to overwrite a foreign ${name}`, async () => {
      mkdirSync(path("out"));
      writeFileSync(path("out", name), "{}");
      expect(await rejection(start([])))
        .to.be.instanceOf(InputError)
        .with.property("message")
        .that.includes(name);
      expect(read(name)).to.equal("{}");
    });
  }

  it("reuses a folder of its own", async () => {
    await finish(await start([]), [result("a")]);
    await finish(await start([]), [result("b")]);
    expect(read("index.html")).to.include("Suite b").and.not.include("Suite a");
  });

  it("refuses a folder that cannot be written", async () => {
    writeFileSync(path("out"), "");
    expect(await rejection(start([]))).to.be.instanceOf(InputError);
  });

  it("survives writes that fail, and says so on closing", async () => {
    const reporter = await start([result("a")]);
    await eventually(() => read("index.html"));
    rmSync(path("out"), { recursive: true });
    expect(await rejection(finish(reporter, [richFailure()]))).to.be.instanceOf(HostError);
    expect(output.text).to.include("1 failed");
  });

  it("folds a burst of results into one write, and tries a failed write again", async () => {
    let writes = 0;
    const writer = new PacedWriter(async () => {
      if (++writes === 1) throw new Error("disk full");
    });
    for (let count = 0; count < 5000; count++) writer.request();
    await eventually(() => expect(writes).to.equal(2));
    await writer.close();
    expect(writes).to.equal(3);
  });

  it("ends with failures, evidence, the rerun command, counts and the folder", async () => {
    const skip = (id: string): CaseResult =>
      result(id, "skipped", { skippedFor: "version", problem: { message: "needs 1.21" } });
    await finish(await start([]), [richFailure(), skip("old1"), skip("old2")]);
    const parts = [
      "expected: Failed",
      "seen:     Running",
      path("out", "artifacts"),
      "rerun:    nodeproof run --grep",
      "2 specs skipped on 1.34.3: needs 1.21",
      "Failed: 1 failed, 2 skipped",
      `Reports: ${path("out")}`,
    ];
    for (const part of parts) expect(output.text).to.include(part);
    expect(output.text).to.not.include("old1").and.not.include("\u001b");
  });

  it("lets no text from a pod command the terminal or the CI runner", async () => {
    await finish(await start([]), [result("a", "failed", { problem: { message: "\u001b[2Jx\n::add-mask::y" } })]);
    expect(output.text)
      .to.not.match(/^\s*::/m)
      .and.not.include("\u001b");
  });

  it("quotes clues in every format, as text", async () => {
    const clues = [
      { source: "events of pod a\u001b]0;x\u0007", text: `no user namespaces\r\u009b2J\u202e\n::error::${NASTY}` },
    ];
    await finish(await start([]), [result("a", "failed", { clues })]);
    for (const text of [output.text, read("junit_nodeproof_01.xml"), read("summary.md")]) {
      expect(text).to.match(/events of pod a:\n +\| no user namespaces.*\n +\| ::error::/);
      expect(text.replaceAll("\n", "")).to.not.match(/[\p{Cc}\u202e]/u);
    }
  });

  it("names the kubelet that ran, and its software, in every format", async () => {
    const reporter = await start([result("a")]);
    const swapped = {
      version: "1.34.0",
      kubelet: { file: "/k", sha256: "ab" },
      software: { ...SOFTWARE, kubelet: "1.34.0" },
    };
    reporter.emit({ type: "target-updated", target: { id: "1.34.3", ...swapped } });
    output.text = "";
    await finish(reporter, [result("a", "failed")]);
    for (const text of [output.text, read("summary.md"), read("index.html")]) {
      expect(text).to.include("1.34.0 (own binary)").and.not.include("1.34.3");
      expect(text).to.include("containerd 2.1.9, runc 1.3.6, kernel 6.12.4, cgroup driver systemd");
    }
    const properties = [...read("junit_nodeproof_01.xml").matchAll(/<property name="(.*?)" value="(.*?)"/g)];
    expect(Object.fromEntries(properties.map(([, name, value]) => [name, value]))).to.include({
      "kubelet.version": "1.34.0",
      runtime: "containerd 2.1.9",
      "runtime.oci": "runc 1.3.6",
      kernel: "6.12.4",
      "cgroup.driver": "systemd",
    });
  });

  it("writes no results.json that it could not read, whatever a spec hands over", async () => {
    const plots = [{ kind: "signal", title: "t", unit: "count", threshold: NaN, points: [], moments: [] }];
    const odd = [
      { notes: [42] },
      { notes: [1n] },
      { plots },
      { seconds: NaN },
      { extra: 1n },
      { outcome: "failed", problem: { message: null } },
    ];
    const reporter = await start([]);
    reporter.emit({ type: "host-known", host: { cgroupVersion: 2, cpus: NaN, engine: "e" } });
    await finish(
      reporter,
      odd.map((rest, index) => result(`s${index}`, "passed", rest as Partial<CaseResult>)),
    );
    const { cases, notices } = (await readResults(path("out"))).runs[0]!;
    expect(cases.map(({ outcome }) => outcome)).to.eql([...Array(5).fill("passed"), "failed"]);
    expect(notices).to.have.lengthOf(6);
    expect(notices[1]?.text).to.include('leaves out the notes of "Suite s0"');
  });

  it("prints a warning of verify once", async () => {
    const reporter = await start([], false, "verify");
    reporter.emit({ type: "notice", notice: { level: "warning", text: "a doubtful field" } });
    await finish(reporter, []);
    expect(output.text.match(/a doubtful field/g)).to.have.lengthOf(1);
  });

  it("shows lanes and their waits in a terminal", async () => {
    output.isTTY = true;
    const reporter = await start([result("a"), result("b")]);
    reporter.emit({ type: "case-started", case: result("a"), lane: "worker2" });
    reporter.emit({ type: "activity", lane: "worker2", text: "waiting for the pod" });
    await eventually(() => expect(output.text).to.match(/0 of 2 done.*worker2.*Suite a.*waiting for the pod/s));
    await finish(reporter, []);
  });

  it("appends to the step summary once, unless it is part of a larger job", async () => {
    process.env.GITHUB_STEP_SUMMARY = path("step.md");
    writeFileSync(path("step.md"), "before\n");
    await finish(await start([], true), [result("a")]);
    await finish(await start([]), [result("a")]);
    expect(readFileSync(path("step.md"), "utf8")).to.equal(`before\n${read("summary.md")}\n`);
  });

  it("chooses the option, then $ARTIFACTS, then a new folder", () => {
    expect(chooseReportFolder(undefined)).to.include(resolve("reports")).and.not.equal(chooseReportFolder(undefined));
    process.env.ARTIFACTS = "/prow";
    expect([chooseReportFolder(undefined), chooseReportFolder("mine")]).to.eql(["/prow", resolve("mine")]);
    expect(() => chooseReportFolder("")).to.throw(InputError);
  });
});
