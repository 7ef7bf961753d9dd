import { expect } from "chai";
import { runPassing } from "../support/passing-run.js";

describe("a user's specs on a real kubelet", () => {
  it("the examples of the guide to writing specs pass, on top of a user's kubelet config", async () => {
    const { passed } = await runPassing(
      "--spec",
      "examples/specs/*.spec.ts",
      "--kubelet-config",
      "examples/verify/kubelet.yaml",
    );

    expect(passed).to.have.lengthOf(4);
  });
});
