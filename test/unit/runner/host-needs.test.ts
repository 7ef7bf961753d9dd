import { expect } from "chai";
import type { NodeFeatures } from "../../../lib/model/node-features.js";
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

describe("a spec's need of a runtime's feature", () => {
  const status = {
    features: { supplementalGroupsPolicy: true },
    runtimeHandlers: [
      { name: "other", features: { userNamespaces: true } },
      { name: "", features: { userNamespaces: false, recursiveReadOnlyMounts: true } },
    ],
  };
  const unmetOn = (node: object, features: NodeFeatures) =>
    unmetNeed({ features }, parseHostFacts("0\n0\n2"), {
      endpoints: { api: { get: () => Promise.resolve(node) } },
    } as unknown as NodeAccess);

  it("is met by what the Node and its default handler declare", async () => {
    const features = { supplementalGroupsPolicy: true, recursiveReadOnlyMounts: true, userNamespaces: false };

    expect(await unmetOn({ status }, features)).to.equal(undefined);
    expect(await unmetOn({ status }, { userNamespaces: true })).to.include("with userNamespaces");
    expect(await unmetOn({ status }, { recursiveReadOnlyMounts: false })).to.include("without recursiveReadOnlyMounts");
  });

  it("takes a Node that declares nothing to lack every feature", async () => {
    expect(await unmetOn({}, { userNamespaces: false })).to.equal(undefined);
    expect(await unmetOn({}, { userNamespaces: true })).to.include("with userNamespaces");
  });
});
