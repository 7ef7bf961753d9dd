import { expect } from "chai";
import { costFindings, costsIn } from "../../../lib/commands/qualify/cost/compare.js";
import { ratioOf, riseOf } from "../../../lib/commands/qualify/cost/statistics.js";
import type { Measure } from "../../../lib/model/cost.js";
import { result } from "../report/samples.js";
import { dice, rateOf } from "./noise.js";

function measured(baseline: number[], candidate: number[], rest: Partial<Measure> = {}) {
  const measure = { name: "calls", unit: "count", ...rest } as const;
  const measures: Measure[] = [
    { ...measure, side: "baseline", values: baseline },
    { ...measure, side: "candidate", values: candidate },
  ];
  return result("is measured", "passed", { measures });
}

describe("the cost of two sides", () => {
  let random: ReturnType<typeof dice>;
  beforeEach(() => (random = dice(11)));
  const rounds = (value: (round: number) => number) => [0, 1, 2, 3].map(value);
  const changeOf = (...args: Parameters<typeof measured>) => costsIn([measured(...args)])[0]!.change;
  const TIME = { unit: "seconds", dependsOnLoad: true } as const;

  it("gives intervals that hold the true value 99 times in 100", () => {
    const holds = ({ low, high }: { low: number; high: number }, value: number) => low <= value && value <= high;
    const counts = (mean: number) => rounds(() => mean + 3 * random.normal());
    const times = (factor: number) => rounds((round) => factor * 2 ** round * Math.exp(0.3 * random.normal()));

    expect(rateOf(5000, () => holds(riseOf(counts(50), counts(57)), 7))).to.be.closeTo(0.99, 0.005);
    expect(rateOf(5000, () => holds(ratioOf(times(1), times(1.5)), 1.5))).to.be.closeTo(0.99, 0.005);
  });

  it("hardly ever takes the noise of equal counts for a rise", () => {
    const noises = [
      () => 20 + random.upTo(1),
      () => 100 + 10 * random.normal(),
      () => 10 + (random.uniform() < 0.2 ? 50 : 0) + random.uniform(),
    ];
    for (const noise of noises)
      expect(rateOf(2000, () => changeOf(rounds(noise), rounds(noise)) === "rose")).to.be.below(0.004);
  });

  it("hardly ever takes a load that varies sixfold for a rise in time", () => {
    const times = () => rounds(() => 6 ** random.uniform());

    expect(rateOf(2000, () => changeOf(times(), times(), TIME) === "rose")).to.be.below(0.004);
  });

  it("finds one more write for each pod, and twice the time under a load that both sides share", () => {
    const writes = (mean: number) => rounds(() => mean + 0.1 * random.normal());
    const times = (factor: number) => rounds((round) => factor * 2 ** round * Math.exp(0.05 * random.normal()));

    expect(rateOf(500, () => changeOf(writes(9), writes(10)) === "rose")).to.be.above(0.97);
    expect(rateOf(500, () => changeOf(times(1), times(2), TIME) === "rose")).to.be.above(0.97);
  });

  it("lets a change pass that is certain but small, or within the resolution", () => {
    expect(changeOf([100, 100, 100], [104, 104, 104])).to.equal("none");
    expect(changeOf([1, 1, 1], [1.2, 1.2, 1.2], TIME)).to.equal("none");
    expect(changeOf([0, 0, 0], [12, 12, 12], { resolution: 12 })).to.equal("none");
    expect(changeOf([0, 0, 0], [13, 13, 13], { resolution: 12 })).to.equal("rose");
  });

  it("stores only finite numbers when a side measured zero", () => {
    for (const [baseline, candidate] of [
      [0, 0],
      [0, 3],
      [3, 0],
    ] as const) {
      const [cost] = costsIn([
        measured(
          rounds(() => baseline),
          rounds(() => candidate),
          TIME,
        ),
      ]);
      expect(JSON.stringify(cost)).not.to.include("null");
    }
  });

  it("compares nothing of too few rounds, or of one side alone", () => {
    const lone = result("leaks nothing", "passed", { measures: [{ name: "calls", unit: "count", values: [1, 2, 3] }] });

    expect(costsIn([measured([1, 1], [9, 9]), lone])).to.eql([]);
  });

  it("adds the rounds of a second run, which can take a rise back", () => {
    const first = measured([10, 10, 10, 10], [12, 12, 12, 12]);
    const [cost] = costsIn([first, measured([12, 10, 12, 11], [10, 11, 10, 12])]);

    expect(costsIn([first])[0]!.change).to.equal("rose");
    expect(cost).to.include({ change: "none" }).and.have.property("baseline").with.lengthOf(8);
  });

  it("names what rose, and the parts that account for it", () => {
    const both = measured([10, 10, 10], [15, 15, 15]);
    const [before, after] = both.measures!;
    before!.parts = [
      { name: "status", values: [8, 8, 8] },
      { name: "version", values: [2, 2, 2] },
    ];
    after!.parts = [
      { name: "status", values: [9, 9, 9] },
      { name: "exec", values: [6, 6, 6] },
    ];

    expect(costFindings(costsIn([both]))).to.eql([
      {
        kind: "costlier",
        name: "cost calls",
        spec: "is measured",
        detail:
          "rose from 10 to 15 (1.50×, with a spread of 1.50 to 1.50) in 3 rounds of each side: exec +6, status +1",
      },
    ]);
  });
});
