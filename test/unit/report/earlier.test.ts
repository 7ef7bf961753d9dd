import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import type { Results, Run } from "../../../lib/model/results.js";
import { identify } from "../../../lib/base/process.js";
import { mergeFolders } from "../../../lib/report/store/merge.js";
import { publish } from "../../../lib/report/store/publish.js";
import { openReporter } from "../../../lib/report/record/reporter.js";
import { readResults, resultsOf } from "../../../lib/report/store/stored.js";
import { Capture, rejection, result, run, store, useScratch } from "./samples.js";

describe("a report folder that is used again", () => {
  const path = useScratch();
  const REPORTS = ["index.html", "junit_nodeproof_01.xml", "results.json", "summary.md"];
  const contents = (folder = "out") =>
    globSync("**", { cwd: path(folder), onlyFiles: false, ignore: ["earlier", "earlier/**"] });
  const aside = () => readdirSync(path("out/earlier")).map((name) => `out/earlier/${name}`);
  const failing = (artifacts: string[], args = ["run"]): Run => run([result("a", "failed", { artifacts })], { args });

  function write(...files: string[]): void {
    for (const file of files) {
      mkdirSync(dirname(path(file)), { recursive: true });
      writeFileSync(path(file), file);
    }
  }

  async function report(folder: string, results: Results): Promise<void> {
    mkdirSync(path(folder), { recursive: true });
    await publish(path(folder), results, new Capture());
  }

  async function runAgain(): Promise<void> {
    const reporter = await openReporter({ folder: path("out"), output: new Capture() });
    reporter.emit({ type: "run-started", header: run([]), targets: [], planned: [] });
    await reporter.close();
  }

  async function qualification(): Promise<void> {
    const side = { label: "1.34.3", runs: [] };
    for (const part of ["baseline", "candidate", "rerun"]) {
      write(`out/${part}/artifacts/a/log`);
      await report(`out/${part}`, resultsOf([failing(["artifacts/a/log"], ["qualify"])]));
    }
    await report(
      "out",
      resultsOf([], { qualification: { verdict: "rejected", baseline: side, candidate: side, findings: [] } }),
    );
  }

  it("sets the earlier report aside with its evidence, but none of the user's files beside it", async () => {
    write("out/artifacts/a/log", "out/artifacts/b/log", "out/artifacts/b/notes", "out/build-log.txt");
    store(path("out"), [failing(["artifacts/a/log", "artifacts/b/log", "artifacts/gone"])]);
    await runAgain();
    expect(contents()).to.have.members([
      ...REPORTS,
      "build-log.txt",
      "artifacts/",
      "artifacts/b/",
      "artifacts/b/notes",
    ]);
    expect(contents(aside()[0])).to.include.members(["results.json", "artifacts/a/log", "artifacts/b/log"]);
    expect((await readResults(path("out"))).runs[0]?.notices[0]?.text).to.include(path(aside()[0]!));
    await runAgain();
    expect(aside()).to.have.length(2);
  });

  it("leaves the earlier report whole in its place when the disk is full", async function () {
    if (process.platform !== "linux") this.skip();
    await report("out", resultsOf([failing([])]));
    const before = REPORTS.map((name) => readFileSync(path("out", name), "utf8"));
    symlinkSync("/dev/full", path("out/.index.html.draft"));
    expect((await rejection(runAgain())).message).to.include("no space left");
    expect(REPORTS.map((name) => readFileSync(path("out", name), "utf8"))).to.eql(before);
    expect(readdirSync(path("out"))).to.have.members(REPORTS);
  });

  it("is refused while another process writes its report there", async () => {
    const other = spawn("sleep", ["60"]);
    const { pid, started = "" } = identify(other.pid);
    mkdirSync(path(`out/.nodeproof-writing-${pid}-${started}`), { recursive: true });
    const refusal = await rejection(runAgain()).finally(() => other.kill());
    expect(refusal.message).to.include(`process ${pid}`);
    await new Promise((resolve) => other.on("exit", resolve));
    await runAgain();
    expect(readdirSync(path("out"))).to.have.members(REPORTS);
  });

  it("moves nothing outside artifacts/, whatever the earlier results name", async () => {
    write("elsewhere/file", "out/notes", "out/artifacts/folder/file");
    symlinkSync(path("elsewhere"), path("out/artifacts/link"));
    const named = ["notes", "artifacts/../notes", "../elsewhere/file", "artifacts/link/file", "artifacts/folder"];
    store(path("out"), [failing(named)]);
    await runAgain();
    expect(contents("elsewhere")).to.eql(["file"]);
    expect(contents()).to.include.members(["notes", "artifacts/folder/file"]);
  });

  it("sets the parts of an earlier qualification aside, but not a report of the user's own", async () => {
    await qualification();
    await report("out/baseline", resultsOf([run([result("a")])]));
    await runAgain();
    expect(contents().filter((name) => !name.startsWith("baseline/"))).to.have.members(REPORTS);
    expect(contents(aside()[0])).to.include.members(["candidate/artifacts/a/log", "rerun/results.json"]);
    expect(contents("out/baseline")).to.include.members(REPORTS);
  });

  it("keeps a part that the new report is made from", async () => {
    await qualification();
    await mergeFolders([path("out/baseline")], path("out"));
    expect(contents()).to.include("baseline/artifacts/a/log").and.not.include("candidate/");
    expect(contents(aside()[0])).to.include("baseline/artifacts/a/log");
  });
});
