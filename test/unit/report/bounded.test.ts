import { expect } from "chai";
import { bounded, MOST_A_FIELD, MOST_A_TEXT } from "../../../lib/report/record/bounded.js";
import { result, richFailure } from "./samples.js";

describe("what a case may store", () => {
  it("leaves an ordinary case as it is", () => expect(bounded(richFailure())).to.eql(richFailure()));

  it("cuts a long text once, says so, and keeps it apart from another", () => {
    const [one, other] = ["a", "b"].map((end) => bounded(result("a", "passed", { notes: ["x".repeat(50_000) + end] })));
    expect(one!.notes![0]).to.have.length.below(MOST_A_TEXT).and.include("of 50001 characters");
    expect(one!.notes).to.not.eql(other!.notes);
    expect(bounded(one!)).to.eql(one);
  });

  it("cuts a long list, and keeps a check that stands for those that it leaves out", () => {
    const checks = Array.from({ length: 20_000 }, (_, index) => ({ name: "a check", observed: `${index}` }));
    const cut = bounded(result("a", "failed", { problem: { message: "m", checks } }));
    expect(JSON.stringify(cut)).to.have.length.below(2 * MOST_A_FIELD);
    expect(cut.notes?.[0]).to.match(/^\d+ items of the problem are left out/);
    expect(cut.problem?.checks?.at(-1)?.name).to.equal("failed checks that are left out");
  });
});
