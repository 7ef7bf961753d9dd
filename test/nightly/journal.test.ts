import { expect } from "chai";
import { runPassing } from "../support/passing-run.js";

describe("what stands on the journal", () => {
  it("works on a real kubelet, and a replay reaches each of its moments", async () => {
    const { passed } = await runPassing("--spec", "test/fixtures/specs/journal.spec.ts");

    expect(passed).to.have.lengthOf(3);
    expect(passed.flatMap(({ notes = [] }) => notes).join()).to.not.include("The moment");
  });
});
