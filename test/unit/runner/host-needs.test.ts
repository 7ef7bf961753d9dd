import { expect } from "chai";
import { parseHostFacts } from "../../../lib/providers/host-facts.js";
import type { NodeAccess } from "../../../lib/providers/provider.js";
import { unmetNeed } from "../../../lib/runner/lane-child/host-needs.js";

describe("a spec that needs swap accounting", () => {
  const unmetOn = (facts: string) => unmetNeed({ swapAccounting: true }, parseHostFacts(facts), {} as NodeAccess);

  it("runs where cgroups have it", async () => {
    expect(await unmetOn("0-1\n0\n1\nswap\n")).to.equal(undefined);
  });

  it("is skipped elsewhere, with the reason", async () => {
    expect(await unmetOn("0-1\n0\n2\n")).to.include("account swap");
  });
});
