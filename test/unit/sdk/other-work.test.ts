import { AssertionError, expect } from "chai";
import { PIDS, type TestNode } from "nodeproof";
import { isFailure } from "../../../lib/sdk/declare/failures.js";
import { unlessDisturbed } from "../../../suites/eviction/other-work.js";

describe("an eviction spec that fails while the host's count of processes moves", () => {
  function errorAfter(moved: number): Promise<unknown> {
    const counts = [5000, 5000 + moved];
    const node = { sh: () => Promise.resolve(String(counts.shift())) } as unknown as TestNode;
    const failing = () => Promise.reject(new AssertionError("no eviction"));
    return unlessDisturbed(node, PIDS, 3, failing).catch((error: unknown) => error);
  }

  it("stays a failure within the spec's margin", async () => {
    for (const moved of [0, 299, -799]) expect(isFailure(await errorAfter(moved)), String(moved)).to.equal(true);
  });

  it("is an error that names the signal beyond it", async () => {
    for (const moved of [300, -800]) {
      const error = await errorAfter(moved);
      expect(isFailure(error), String(moved)).to.equal(false);
      expect(String(error)).to.include("pid.available").and.to.include("no eviction");
    }
  });
});
