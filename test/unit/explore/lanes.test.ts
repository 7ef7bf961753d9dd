import { expect } from "chai";
import { isWorthKeeping, withoutStalls } from "../../../lib/commands/explore/lanes.js";
import { keyOf } from "../../../lib/invariants/judge.js";

const LATE = { invariant: "deleted-pod-goes", symptom: "object-stays", facts: {}, isTimed: true };
const WRONG = { invariant: "final-phase-stays", symptom: "changes", facts: {}, isTimed: false };
const round = (breaches, isStarved = true) => ({ outcome: "passed", trial: { breaches }, load: { isStarved } });

describe("a round on a starved node", () => {
  it("is played again if its only news is that something was late", () => {
    expect(isWorthKeeping(round([LATE]))).to.equal(false);
    expect(isWorthKeeping(round([LATE, WRONG]), [keyOf(WRONG)])).to.equal(false);
  });

  it("is kept if it shows nothing new, or what no stall explains", () => {
    expect(isWorthKeeping(round([]))).to.equal(true);
    expect(isWorthKeeping(round([LATE]), [keyOf(LATE)])).to.equal(true);
    expect(isWorthKeeping(round([LATE, WRONG]))).to.equal(true);
  });

  it("loses what was late, which a calm one keeps", () => {
    expect(withoutStalls(round([LATE, WRONG])).trial.breaches).to.eql([WRONG]);
    expect(withoutStalls(round([LATE, WRONG], false)).trial.breaches).to.eql([LATE, WRONG]);
  });
});
