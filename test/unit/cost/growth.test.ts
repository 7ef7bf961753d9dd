import { expect } from "chai";
import { leakOf, mayLeak, MOST_ROUNDS, ROUNDS } from "../../../suites/cost/growth.js";
import { dice, rateOf } from "./noise.js";

describe("growth over rounds", () => {
  let random: ReturnType<typeof dice>;
  beforeEach(() => (random = dice(7)));

  /** Judges as a spec does. `kept` is what a round adds for good, and `pending` what is yet to be cleaned up after it. */
  function isCaught(kept: (round: number) => number, pending: (round: number) => number = () => 0, least = 0): boolean {
    let level = 200;
    const series = Array.from(
      { length: MOST_ROUNDS + 1 },
      (_, round) => (level += round && kept(round)) + pending(round),
    );
    if (!mayLeak(series.slice(0, ROUNDS + 1), least)) return false;
    return leakOf(series, least) !== undefined && leakOf([...series.slice(0, -1), level], least) !== undefined;
  }
  const nothing = () => 0;

  it("raises no alarm over what is cleaned up late, even if the kubelet falls ever further behind", () => {
    expect(rateOf(3000, () => isCaught(nothing, () => random.upTo(30)))).to.equal(0);
    expect(rateOf(3000, () => isCaught(nothing, (round) => 3 * round + random.upTo(3)))).to.equal(0);
  });

  it("raises no alarm over a cache that is full within eight rounds, or that fills ever more slowly", () => {
    for (let full = 1; full <= 8; full++)
      expect(
        rateOf(300, () =>
          isCaught(
            (round) => (round <= full ? 50 : 0),
            () => random.upTo(5),
          ),
        ),
      ).to.equal(0);
    for (const fading of [0.3, 0.6, 0.8, 0.9])
      expect(
        rateOf(300, () =>
          isCaught(
            (round) => 500 * fading ** round,
            () => random.upTo(5),
          ),
        ),
        `${fading}`,
      ).to.equal(0);
  });

  it("raises no alarm over two steps, as of series that come with a first error", () => {
    const trial = () => {
      const steps = [random.upTo(12), random.upTo(12)];
      return isCaught(
        (round) => (steps.includes(round) ? 14 : 0),
        () => random.upTo(2),
      );
    };
    expect(rateOf(3000, trial)).to.be.below(0.01);
  });

  it("raises no alarm over a sampled heap that grows by half of what is allowed", () => {
    expect(
      rateOf(3000, () =>
        isCaught(
          () => 4 + 2 * random.normal(),
          () => 8 * random.normal(),
          8,
        ),
      ),
    ).to.equal(0);
  });

  it("catches one thing left by each round, or by each pod, beside what is cleaned up late", () => {
    expect(isCaught(() => 1)).to.equal(true);
    expect(
      rateOf(1000, () =>
        isCaught(
          () => 1,
          () => random.upTo(1),
        ),
      ),
    ).to.equal(1);
    expect(
      rateOf(1000, () =>
        isCaught(
          () => 3,
          () => random.upTo(3),
        ),
      ),
    ).to.equal(1);
  });

  it("catches a leak that speeds up, or that follows a cache's filling", () => {
    expect(isCaught((round) => round)).to.equal(true);
    expect(isCaught((round) => (round <= 3 ? 100 : 1))).to.equal(true);
  });

  it("mostly catches a leak of one pod in three", () => {
    const ofThreePods = () => [1, 2, 3].filter(() => random.uniform() < 1 / 3).length;
    expect(rateOf(1000, () => isCaught(ofThreePods))).to.be.above(0.8);
  });

  it("catches a sampled heap that grows by twice what is allowed", () => {
    expect(
      rateOf(1000, () =>
        isCaught(
          () => 16 + 4 * random.normal(),
          () => 4 * random.normal(),
          8,
        ),
      ),
    ).to.be.above(0.97);
  });

  it("gives the growth of a round", () => {
    expect(leakOf([5, 8, 11, 14, 17, 20, 23], 0)).to.equal(3);
  });
});
