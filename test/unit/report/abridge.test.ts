import { readFileSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { InputError } from "../../../lib/base/errors.js";
import type { Run } from "../../../lib/model/results.js";
import { inOrderOfTime } from "../../../lib/model/whole-runs.js";
import { renderHtml } from "../../../lib/report/html/page.js";
import { newsOf } from "../../../lib/report/nights/news.js";
import { Abridger, MERGE_LIMITS, type MergeLimits } from "../../../lib/report/store/abridge.js";
import { mergeFolders } from "../../../lib/report/store/merge.js";
import { parseResults, resultsOf, resultsText } from "../../../lib/report/store/stored.js";
import { viewOf } from "../../../lib/report/view/view.js";
import { nightly, result, richFailure, run, store, useScratch } from "./samples.js";

describe("a merge of many nights", () => {
  const path = useScratch();
  const nights = nightly(6, (night) => [
    richFailure({ outcome: night < 3 ? "failed" : "passed" }),
    result("holds", "passed", { notes: ["a figure"] }),
  ]);

  function abridged(runs: Run[], limits: Partial<MergeLimits> = {}): Run[] {
    const abridger = new Abridger({ ...MERGE_LIMITS, wholeResults: 4, ...limits });
    for (const each of runs) abridger.add({ run: structuredClone(each), folder: `from-${each.id}` });
    return inOrderOfTime(abridger.sources.map((source) => source.run));
  }

  it("keeps the newest nights and the latest failure whole, and names the folders of the others", () => {
    const runs = abridged(nights);
    expect(runs.slice(4)).to.eql(nights.slice(4));
    expect(runs.slice(0, 4).map(({ abridgedFrom }) => abridgedFrom)).to.eql(
      nights.slice(0, 4).map(({ id }) => `from-${id}`),
    );
    expect(runs.map(({ cases }) => cases[0]!.waits !== undefined)).to.eql([false, false, true, false, true, true]);
    expect(runs[0]!.cases[0]!.problem).to.include({ expected: "Failed", actual: "Running" });
  });

  it("tells the same story, and is the same in whatever order the nights come", () => {
    const story = (runs: Run[]) => {
      const view = viewOf(resultsOf(runs));
      return [
        view.reason,
        newsOf(view)?.rows.map(({ standing }) => standing),
        view.failures.map(({ result }) => result),
      ];
    };
    expect(story(abridged(nights))).to.eql(story(nights));
    const orders = fc.shuffledSubarray(nights, { minLength: nights.length });
    fc.assert(
      fc.property(orders, (runs) => void expect(abridged(runs)).to.eql(abridged(nights))),
      { seed: 1, numRuns: 50 },
    );
  });

  it("keeps all shards of the last night whole, however large", () => {
    const shards = [1, 2].map((index) => run(nights[0]!.cases, { shard: { index, total: 2 } }));
    expect(abridged(shards, { wholeResults: 1 })).to.eql(shards);
  });

  it("is refused past its limits", () => {
    expect(() => abridged(nights, { results: 11 })).to.throw(InputError, "more than 11 results");
    expect(() => abridged(nights, { bytes: 5000 })).to.throw(InputError, "MB of results");
  });

  it("leaves its sources as they are, and can be read back", async () => {
    const runs = nightly(3, () =>
      Array.from({ length: 7000 }, (_, index) => result(`${index}`, "passed", { lane: "1" })),
    );
    const folders = runs.map((each, night) => store(path(`in${night}`), [each]));
    const merged = await mergeFolders(folders, path("out"));
    const read = parseResults([...resultsText(merged)].join(""), "results.json");
    expect(read.runs.map(({ abridgedFrom, cases }) => [abridgedFrom, cases[0]!.lane])).to.eql([
      [folders[0], undefined],
      [undefined, "1"],
      [undefined, "1"],
    ]);
    expect(readFileSync(path("in0", "results.json"), "utf8")).to.equal(JSON.stringify(resultsOf([runs[0]!])));
  });

  it("has a page of at most 15 MB, in which the failure has its card", () => {
    const notes = ["x".repeat(15_000)];
    const passes = Array.from({ length: 1200 }, (_, index) => result(`${index}`, "passed", { notes }));
    const page = renderHtml(viewOf(resultsOf([run([...passes, richFailure()])])));
    expect(Buffer.byteLength(page)).to.be.below(15e6);
    expect(page).to.include('id="case-1200-0"');
  });
});
