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

describe("a spec that needs more of the kernel", () => {
  const rich = parseHostFacts(
    "0-2\n0\n2\nswap\nSwapTotal:   262144 kB\nhuge-pages 4\npressure-stalls\nnuma 10 2-3\nnuma 2 0-1\nnuma 3 \nnuma 4 4",
  );
  const poor = parseHostFacts("0-1\n0\n2\nSwapTotal:  0 kB\nhuge-pages \nnuma 0 0-1");

  for (const [needs, reason] of [
    [{ swapMiB: 256 }, "needs 256 MiB of swap, and this host may use 0"],
    [{ hugePages: 4 }, "needs 4 free huge pages of 2 MiB, and this host has 0"],
    [{ pressureStalls: true }, "needs cgroups that measure PSI, and this host's do not"],
    [{ numaNodes: 2 }, "needs 2 NUMA nodes, and this host has 1"],
  ] as const) {
    it(`runs only where ${JSON.stringify(needs)} is met`, async () => {
      expect(await unmetNeed(needs, rich, {} as NodeAccess)).to.equal(undefined);
      expect(await unmetNeed(needs, poor, {} as NodeAccess)).to.equal(reason);
    });
  }

  it("counts only the NUMA nodes that have a CPU of the node's, in their order", () => {
    expect(rich.numaNodes).to.deep.equal([
      { id: 2, cpus: [0, 1] },
      { id: 10, cpus: [2] },
    ]);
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
  const unmetOn = (node: object, features: NodeFeatures, handler?: string) =>
    unmetNeed({ features, handler }, parseHostFacts("0\n0\n2"), {
      endpoints: { api: { get: () => Promise.resolve(node) } },
    } as unknown as NodeAccess);

  it("goes by the runtime's release where the API has no field for it", async () => {
    const on = (containerRuntimeVersion: string) =>
      unmetOn({ status: { nodeInfo: { containerRuntimeVersion } } }, { imageVolumes: true, cdiDevices: true });

    for (const runtime of ["containerd://2.1.4-k3s1", "cri-o://1.31.0"]) expect(await on(runtime)).to.equal(undefined);
    for (const runtime of ["containerd://2.0.5", "docker://28.0.0", ""])
      expect(await on(runtime)).to.include("with imageVolumes");
  });

  it("may be a handler, by its name", async () => {
    expect(await unmetOn({ status }, {}, "other")).to.equal(undefined);
    expect(await unmetOn({ status }, {}, "crun")).to.include("the runtime handler crun");
  });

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
