import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import type { Outcome, Run } from "../../../lib/model/results.js";
import { inRound } from "../../../lib/model/rounds.js";
import { readResults } from "../../../lib/report/store/stored.js";
import { runCli } from "../../support/cli.js";
import { result, run, store, surface, useScratch } from "../report/samples.js";

describe("nodeproof qualify", () => {
  const path = useScratch();
  const qualify = (baseline: string, candidate: string, ...rest: string[]) =>
    runCli(["qualify", "--baseline", baseline, "--candidate", candidate, "--report-dir", "out", ...rest], {
      cwd: path(),
      env: { GITHUB_STEP_SUMMARY: path("step.md") },
    });
  const against = (candidate: Run, ...rest: string[]) =>
    qualify(store(path("old"), [run([result("a"), result("b")])]), store(path("new"), [candidate]), ...rest);

  it("rejects a regression with 1, in every format, unless that spec is not selected", async () => {
    const candidate = run([result("a"), result("b", "known-bug")]);
    const { exitCode, stdout } = await against(candidate);
    expect(exitCode).to.equal(1);
    expect(stdout).to.include("spec Suite b: passed, and now fails").and.include("Rejected:");
    for (const file of ["out/index.html", "out/summary.md", "out/junit_nodeproof_01.xml", "step.md"]) {
      expect(readFileSync(path(file), "utf8"), file).to.include("passed, and now fails");
    }
    expect((await against(candidate, "--skip", "b$")).exitCode).to.equal(0);
  });

  it("qualifies a loss that is accepted, and gives the reason", async () => {
    const targets = [{ id: "1.34.3", version: "1.34.3", surface: surface({ metrics: {} }) }];
    writeFileSync(path("accept.yaml"), "- { change: metric /metrics kubelet_a, reason: no dashboard uses it }");
    const { exitCode, stdout } = await against(run([result("a"), result("b")], { targets }), "--accept", "accept.yaml");
    expect(exitCode).to.equal(0);
    expect(stdout).to.include("Accepted: no dashboard uses it");
  });

  it("says in every format that the upgrade of stored sides was not tested", async () => {
    const { exitCode, stdout } = await against(run([result("a"), result("b")]));
    expect(exitCode).to.equal(0);
    const files = ["out/index.html", "out/summary.md", "out/junit_nodeproof_01.xml"];
    for (const text of [stdout, ...files.map((file) => readFileSync(path(file), "utf8"))])
      expect(text).to.include("The upgrade was not tested: both sides are stored");
  });

  for (const [args, cause] of [
    [["old", "1.34.3", "--baseline-runtime", "."], "--baseline-runtime is for a side that is run"],
    [["1.34.3", "1.34.3", "--candidate-kubelet", "absent"], "for the candidate, --kubelet absent does not exist"],
    [["1.34.3", "1.34.3", "--candidate-kubelet-config", ""], "--candidate-kubelet-config is empty"],
    [["1.34.3", process.execPath, "--candidate-kubelet", "other"], "each name a binary"],
    [["old", "1.34.3", "--kubelet-config", "a", "--candidate-kubelet-config", "b"], "--kubelet-config is for no side"],
    [["1.34.3", "1.34.3", "--kind-config", "-", "--baseline-kubelet-config", "-"], "each name standard input"],
  ] as const) {
    it(`refuses what is one side's own: ${cause}`, async () => {
      store(path("old"), [run([result("a")])]);
      const [baseline, candidate, ...rest] = args;
      const { exitCode, output } = await qualify(baseline, candidate, ...rest);
      expect(output).to.include(cause);
      expect(exitCode).to.equal(2);
    });
  }

  it("takes the default --image-source with any sides, as the workflow passes it", async () => {
    const { exitCode } = await against(run([result("a"), result("b")]), "--image-source", "auto");
    expect(exitCode).to.equal(0);
  });

  it("is inconclusive with 3 when a shard is missing", async () => {
    const { exitCode } = await against(run([result("a"), result("b")], { shard: { index: 1, total: 2 } }));
    expect(exitCode).to.equal(3);
    expect((await readResults(path("out"))).qualification?.verdict).to.equal("inconclusive");
  });

  it("selects stored specs by --spec, and by --grep with all their repeats", async () => {
    writeFileSync(path("a.spec.mjs"), 'describe("Suite", () => void it("a", () => undefined));');
    expect((await against(run([result("a"), result("b", "failed")]), "--spec", "a.spec.mjs")).exitCode).to.equal(0);

    const twice = (second: Outcome) => [run([result("a"), inRound(result("a", second), 2)])];
    const sides = [store(path("old"), twice("passed")), store(path("new"), twice("failed"))] as const;
    expect((await qualify(...sides, "--grep", "a$")).stdout).to.include("failed in 1 of 2 rounds");
  });

  it("says how the sides differ in every format, and why a spec rejects", async () => {
    const clues = [{ source: "kubelet log", text: "no such handler" }];
    const host = { cgroupVersion: 2 as const, cpus: 64, engine: "e" };
    const { stdout } = await against(run([result("a"), result("b", "failed", { clues })], { host }));
    expect(stdout).to.include("How the sides differ\n  CPUs: 2 → 64").and.include("| no such handler");
    expect(readFileSync(path("out/summary.md"), "utf8")).to.include("| CPUs | 2 | 64 |");
    expect(readFileSync(path("out/index.html"), "utf8")).to.include("<td>CPUs</td><td>2</td><td>64</td>");
    expect(readFileSync(path("out/junit_nodeproof_01.xml"), "utf8")).to.include('"difference.CPUs" value="2 → 64"');
  });

  const refusals: [[string, string, ...string[]], string][] = [
    [["good", "nowhere"], "not a version, an image with a tag, or a folder"],
    [["good", "1.34.3", "--accept", "none.yaml"], "--accept none.yaml cannot be read"],
    [["good", "1.12"], "no node image for Kubernetes 1.12"],
    [["damaged", "1.34.3"], "results.json is damaged"],
    [["good", "good", "--image-source", "packages"], "--image-source is for a side that is a version"],
    [["good", "good", "--kubelet-config", "k.yaml"], "--kubelet-config is for a side that is run"],
    [["good", "1.34.3", "--kind-config", "none.yaml"], "none.yaml"],
    [["good", "1.34.3", "--kind-config", "-", "--accept", "-"], "each name standard input"],
    [["1.33.4", "1.34.0", "--grep", "DynamicKubeletConfig"], "no selected spec applies"],
  ];
  for (const [args, cause] of refusals) {
    it(`refuses ${args.join(" ")} with 2, and writes nothing`, async () => {
      store(path("good"), [run([result("a")])]);
      store(path("damaged"), "{");
      const { exitCode, stderr } = await qualify(...args);
      expect(stderr).to.include(cause).and.include("Fix:");
      expect([exitCode, existsSync(path("out"))]).to.eql([2, false]);
    });
  }

  for (const [folder, baseline, cause] of [
    ["out", "out", "is an input"],
    ["out/candidate", "1.33.4", "holds the report of an earlier run"],
  ] as const) {
    it(`does not overwrite a run in ${folder}`, async () => {
      store(path(folder), [run([result("a")], { id: "stored" })]);
      const { exitCode, stderr } = await qualify(baseline, "1.34.3");
      expect(stderr).to.include(cause);
      expect([exitCode, (await readResults(path(folder))).runs[0]?.id]).to.eql([2, "stored"]);
    });
  }
});
