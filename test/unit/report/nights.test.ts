import { expect } from "chai";
import type { CaseResult, Outcome, Run } from "../../../lib/model/results.js";
import { newsOf } from "../../../lib/report/nights/news.js";
import { trendOf } from "../../../lib/report/nights/trend.js";
import { resultsOf } from "../../../lib/report/store/stored.js";
import { type View, viewOf } from "../../../lib/report/view/view.js";
import { result, run, SOFTWARE, target } from "./samples.js";

const LETTERS: Record<string, Outcome> = {
  P: "passed",
  F: "failed",
  E: "error",
  S: "skipped",
  K: "known-bug",
  R: "flaky",
};

/** One spec's results, a letter for each round of --repeat. A dash is a run without the spec. */
function rounds(letters: string): CaseResult[] {
  return [...letters].map((letter, index) => {
    if (letter === "-") return result("other");
    const repeat = index > 0 ? { id: `a-${index + 1}`, title: `Suite a (repeat ${index + 1})` } : {};
    return result("a", LETTERS[letter], repeat);
  });
}

const at = (day: number, time = "02:00"): string => `2026-11-${String(day).padStart(2, "0")}T${time}:00Z`;
const night = (day: number, letters: string, rest: Partial<Run> = {}): Run =>
  run(rounds(letters), { startedAt: at(day), ...rest });
const viewFor = (runs: Run[]): View => viewOf(resultsOf(runs, { merge: { gaps: [] } }));
const nightly = (story: string): Run[] => story.split(" ").map((letters, index) => night(index + 1, letters));
const labels = (runs: Run[]): string[] => newsOf(viewFor(runs))?.rows.map(({ standing }) => standing.label) ?? [];

describe("nights", () => {
  const stories: [story: string, label?: string][] = [
    ["P P P"],
    ["P P P F F", "failing since 2026-11-04"],
    ["P P F", "failing since 2026-11-03"],
    ["F F", "failing since 2026-11-01"],
    ["- - F", "failing since 2026-11-03"],
    ["F P", "fixed on 2026-11-02"],
    ["P F F P P", "fixed on 2026-11-04"],
    ["P F P", "flaky 33%"],
    ["P F P F", "flaky 50%"],
    ["F F P P F F P P", "flaky 50%"],
    ["P R P P", "flaky 25%"],
    ["F F F R", "flaky 100%"],
    ["P F P F F F", "failing since 2026-11-04"],
    ["F P P P F F", "failing since 2026-11-05"],
    ["P F P F F F P", "fixed on 2026-11-07"],
    ["P E P"],
    ["E S E"],
    ["P F E S - F", "failing since 2026-11-02"],
    ["F F S", "failing since 2026-11-01"],
    ["F F E P", "fixed on 2026-11-04"],
    ["K K K"],
    ["K K P", "fixed on 2026-11-03"],
    ["P F K", "known bug since 2026-11-03"],
    ["K K F", "failing since 2026-11-03"],
    ["P K P", "flaky 33%"],
    ["PPF", "flaky 33%"],
    ["FFF"],
    ["PP PF", "flaky 25%"],
    ["PP FF", "failing since 2026-11-02"],
    ["PP FF PP", "fixed on 2026-11-03"],
  ];
  for (const [story, label] of stories) {
    it(`reads ${story} as ${label ?? "no news"}, in whatever order the runs come`, () => {
      for (const runs of [nightly(story), nightly(story).reverse()]) expect(labels(runs)).to.eql(label ? [label] : []);
    });
  }

  it("says when a failing spec last passed, and that it has had no result since", () => {
    for (const story of ["P F -", "P F S", "P F E"]) {
      expect(newsOf(viewFor(nightly(story)))?.rows[0]?.standing.detail).to.equal(
        "it last passed on 2026-11-01; it has no result after 2026-11-02",
      );
    }
  });

  it("takes a known bug for a failure under --strict", () => {
    expect(labels([1, 2].map((day) => night(day, "K", { strict: true })))).to.eql(["failing since 2026-11-01"]);
  });

  it("tells the runs of one day apart by their time", () => {
    const runs = [night(1, "F"), night(2, "F"), night(2, "P", { startedAt: at(2, "14:05") })];
    expect(labels(runs)).to.eql(["fixed on 2026-11-02 14:05 UTC"]);
  });

  it("dates shards by the first of their night, across midnight and past a missing shard", () => {
    const shard = (index: number, startedAt: string, letters: string): Run =>
      run(rounds(letters), { startedAt, shard: { index, total: 2 } });
    const first = [shard(1, at(1, "23:55"), "-"), shard(2, at(2, "00:05"), "P")];
    expect(newsOf(viewFor(first))).to.equal(undefined);
    const runs = [
      ...first,
      shard(1, at(2, "23:55"), "-"),
      shard(2, at(3, "23:50"), "F"),
      shard(1, at(4, "00:10"), "-"),
    ];
    expect(viewFor(runs).nights.map(({ day, runs }) => `${day} ${runs.length}`)).to.eql([
      "2026-11-01 2",
      "2026-11-02 1",
      "2026-11-03 2",
    ]);
    expect(labels(runs)).to.eql(["failing since 2026-11-03"]);
  });

  it("follows a kubelet through its builds", () => {
    const build = (day: number): Partial<Run> => ({
      targets: [
        target({ kubelet: { file: "/k", sha256: `${day}` }, software: { ...SOFTWARE, kubelet: `1.34.${day}` } }),
      ],
    });
    const runs = ["P", "F", "F"].map((letter, index) => night(index + 1, letter, build(index)));
    expect(labels(runs)).to.eql(["failing since 2026-11-02"]);
  });

  it("does not take the cells of a matrix for a flake", () => {
    const variants: Partial<Run>[] = [
      { configs: { kubelet: "ab" } },
      { host: { cgroupVersion: 1, cpus: 2, engine: "e" } },
      { targets: [target({ image: "kindest/node:v1.34.3@sha256:ab" })] },
    ];
    for (const variant of variants) {
      const runs = [1, 2].flatMap((day) => [night(day, "P"), night(day, "F", variant)]);
      expect(labels(runs)).to.eql(["failing since 2026-11-01"]);
      expect(new Set(viewFor(runs).histories.map(({ kubelet }) => kubelet)).size).to.equal(2);
    }
  });

  it("explains a spec's failure, and counts its skip, once for all nights", () => {
    const { failures, skips } = viewFor(nightly("F F S S"));
    expect([failures.map(({ when }) => when), skips.map(({ count }) => count)]).to.eql([["2026-11-02"], [1]]);
  });

  it("calls a spec slower only for a lasting change in its passes", () => {
    const trend = (...seconds: number[]): string | undefined => {
      const runs = seconds.map((each, index) =>
        run([result("a", each > 500 ? "failed" : "passed", { seconds: each })], { startedAt: at(index + 1) }),
      );
      return trendOf(viewFor(runs).histories[0]!)?.text;
    };
    expect(trend(10, 10, 20, 20)).to.equal("slower: 10 s → 20 s");
    expect(trend(20, 20, 10, 10)).to.equal("faster: 20 s → 10 s");
    expect([trend(10, 10, 10, 10, 50, 10), trend(10, 10, 10, 10, 600, 600)]).to.eql(["10 s", "10 s"]);
    expect(trend(10, 600)).to.equal(undefined);
  });
});
