import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { InputError } from "../../../lib/base/errors.js";
import type { Outcome, Results, Run } from "../../../lib/model/results.js";
import { overallVerdict } from "../../../lib/model/verdict.js";
import { mergeFolders } from "../../../lib/report/store/merge.js";
import { publish } from "../../../lib/report/store/publish.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { Capture, OTHER_BUILDS, rejection, result, run, SOFTWARE, store, target, useScratch } from "./samples.js";

describe("merging reports", () => {
  const path = useScratch();
  const shard = (index: number, rest: Partial<Run> = {}): Run =>
    run([result(`s${index}`)], { shard: { index, total: 2 }, ...rest });
  const merge = (...runs: Run[]): Promise<Results> =>
    mergeFolders(
      runs.map((each, index) => store(path(`in${index}`), [each])),
      path("out"),
    );

  it("joins the shards of one night, or of two", async () => {
    expect(overallVerdict(await merge(shard(1), shard(2)))).to.equal("ok");
    expect(overallVerdict(await merge(shard(1), shard(2), shard(1), shard(2)))).to.equal("ok");
  });

  const same = shard(1);
  const gaps: [string, Run[], RegExp][] = [
    ["a missing shard", [shard(1)], /Shard 2\/2 .* is missing/],
    ["a shard of another plan", [shard(1), shard(2, { planHash: "other" })], /Shard 1\/2 of plan other .* is missing/],
    ["a shard that ran twice", [shard(1), shard(1), shard(2)], /Shard 1\/2 .* 2 times/],
    ["a copy of a shard", [same, same, shard(2)], /shard 1\/2 .* doubled/],
  ];
  for (const [trait, other] of OTHER_BUILDS) {
    const words = new RegExp(`different builds: the ${trait}.* in shard 1/2, but .* in shard 2/2`);
    gaps.push([`shards that differ in their ${trait}`, [shard(1, { targets: [target()] }), shard(2, other)], words]);
  }
  for (const [what, runs, words] of gaps) {
    it(`notices ${what}, in every format`, async () => {
      const output = new Capture();
      expect(await publish(path("out"), await merge(...runs), output)).to.equal("no-answer");
      const junit = readdirSync(path("out"))
        .filter((name) => name.endsWith(".xml"))
        .sort()
        .at(-1)!;
      expect(output.text).to.match(words);
      for (const name of [junit, "summary.md", "index.html"])
        expect(readFileSync(path("out", name), "utf8")).to.match(words);
    });
  }

  it("takes images from packages for one build by their tag, if the nodes' software was recorded", async () => {
    const on = (index: number, software?: typeof SOFTWARE): Run =>
      shard(index, {
        host: { cgroupVersion: 2, cpus: index, engine: "e" },
        targets: [
          target({ imageDigest: `sha256:${index}`, software: software && { ...software, kernel: `6.${index}` } }),
        ],
      });
    const results = await merge(on(1, SOFTWARE), on(2, SOFTWARE));
    expect([overallVerdict(results), viewOf(results).notices]).to.eql(["ok", []]);
    expect(overallVerdict(await merge(on(1), on(2)))).to.equal("no-answer");
  });

  it("joins whole nights of different builds, and says so", async () => {
    const night = (sha256: string): Run[] =>
      [1, 2].map((index) => shard(index, { targets: [target({ kubelet: { file: "/k", sha256 } })] }));
    const { verdict, notices } = viewOf(await merge(...night("aa"), ...night("bb")));
    expect(verdict).to.equal("ok");
    expect(notices[0]?.text).to.include("different builds: the kubelet binary of 1.34.3 is sha256:aa and sha256:bb");
  });

  it("is not spoilt by a shard of only skips, which never learnt its image", async () => {
    const idle = shard(2, {
      cases: [result("b", "skipped", { skippedFor: "host" })],
      targets: [{ id: "1.34.3", version: "1.34.9" }],
    });
    expect(overallVerdict(await merge(shard(1, { targets: [target()] }), idle))).to.equal("ok");
  });

  it("lets a failure outrank a missing shard", async () => {
    expect(overallVerdict(await merge(shard(1, { cases: [result("a", "failed")] })))).to.equal("wrong");
  });

  it("sorts runs by time, and tells the nights in every format with the exit code of the whole", async () => {
    const night = (startedAt: string, ...outcomes: Outcome[]): Run =>
      run(
        ["breaks", "heals", "wavers"].map((claim, index) => result(claim, outcomes[index])),
        { startedAt },
      );
    const results = await merge(
      night("2026-11-04T02:00:00Z", "failed", "passed", "passed"),
      night("2026-11-02T02:00:00Z", "passed", "failed", "passed"),
      night("2026-11-04T03:00:00+09:00", "passed", "failed", "failed"),
    );
    const output = new Capture();
    expect(await publish(path("out"), results, output)).to.equal("wrong");
    const files = ["summary.md", "index.html"].map((name) => readFileSync(path("out", name), "utf8"));
    for (const text of [output.text, ...files]) {
      expect(text).to.match(/1 failing, 1 flaky, 1 fixed.*failing since 2026-11-04.*flaky 33%.*fixed on 2026-11-04/s);
    }
    expect(output.text.match(/^failed .*/gm)).to.eql([
      "failed Suite breaks [1.34.3, 2026-11-04, failing since 2026-11-04]",
      "failed Suite heals [1.34.3, 2026-11-03, fixed on 2026-11-04]",
      "failed Suite wavers [1.34.3, 2026-11-03, flaky 33%]",
    ]);
  });

  it("keeps cgroup versions apart", async () => {
    const v1 = run([result("a", "failed")], { host: { cgroupVersion: 1, cpus: 2, engine: "e" } });
    expect(viewOf(await merge(v1, run([result("a")]))).columns.map(({ name }) => name)).to.eql([
      "1.34.3 (cgroup v1)",
      "1.34.3 (cgroup v2)",
    ]);
  });

  it("copies each run's evidence apart, and nothing from outside its folder", async () => {
    writeFileSync(path("secret"), "secret");
    const artifacts = ["artifacts/log", "../secret", path("secret"), "artifacts/link", "artifacts/gone"];
    for (const folder of ["in0", "in1"]) {
      mkdirSync(path(folder, "artifacts"), { recursive: true });
      writeFileSync(path(folder, "artifacts/log"), folder);
      symlinkSync(path("secret"), path(folder, "artifacts/link"));
    }
    const { runs } = await merge(
      run([result("a", "failed", { artifacts })]),
      run([result("a", "failed", { artifacts })]),
    );
    const contents = runs.map(({ cases }) =>
      cases[0]?.artifacts?.map((file) => readFileSync(path("out", file), "utf8")),
    );
    expect(contents).to.eql([["in0"], ["in1"]]);
    expect(runs[0]?.notices[0]?.text).to.include("lacks 4 evidence files");
  });

  const good = JSON.stringify(resultsOf([run([result("a")])]));
  const bad: [string, string, RegExp][] = [
    ["cut short", good.slice(0, 100), /damaged: it is not JSON/],
    ["empty", "", /damaged/],
    ["wrong inside", good.replace('"passed"', '"fine"'), /damaged: runs\.0\.cases\.0\.outcome/],
    ["without runs", JSON.stringify(resultsOf([])), /holds no run/],
    ["foreign", '{"stats":{}}', /not written by nodeproof/],
    ["null", "null", /not written by nodeproof/],
    ["newer", good.replace('"formatVersion":1', '"formatVersion":2'), /format version 2, newer/],
  ];
  for (const [what, text, cause] of bad) {
    it(`refuses a results.json that is ${what}, as input and as output`, async () => {
      const [sound, unsound] = [store(path("good"), good), store(path("bad"), text)];
      for (const attempt of [() => mergeFolders([sound, unsound], path("out")), () => mergeFolders([sound], unsound)]) {
        expect(await rejection(attempt()))
          .to.be.instanceOf(InputError)
          .with.property("message")
          .that.matches(cause);
      }
      expect(existsSync(path("out"))).to.equal(false);
      expect(readFileSync(path("bad", "results.json"), "utf8")).to.equal(text);
    });
  }

  it("refuses a folder with no results, and an output that is an input", async () => {
    expect((await rejection(mergeFolders([path("none")], path("out")))).message).to.include("not a report folder");
    symlinkSync(store(path("in"), good), path("alias"));
    expect((await rejection(mergeFolders([path("in")], path("alias")))).message).to.include("is an input");
  });
});
