import { expect } from "chai";
import { endOfLifeNotice, isUnproven } from "../../../lib/model/catalogue.js";
import { KubernetesVersion } from "../../../lib/model/version.js";

describe("the default release", () => {
  it("gets a notice from the day after its end of life", () => {
    expect(endOfLifeNotice(new Date("2026-10-27T23:00:00Z"))).to.equal(undefined);
    expect(endOfLifeNotice(new Date("2026-10-28T00:00:00Z"))).to.match(/Kubernetes 1\.34\b.*ended on 2026-10-27/);
  });

  it("is proven in each of its patches, and the next minor is not", () => {
    expect(["1.34.11", "1.35.0"].map((text) => isUnproven(KubernetesVersion.of(text)))).to.eql([false, true]);
  });
});
