import { expect } from "chai";
import fc from "fast-check";
import { reservedMemoryOf } from "../../../lib/config/facts/flags.js";

const seeded = { seed: 7, numRuns: 200 };

describe("the value of --reserved-memory", () => {
  it("reads back what was written", () => {
    const amount = fc.nat(4096).map((count) => `${count}Mi`);
    const limits = fc.record({ memory: amount, "hugepages-2Mi": amount }, { requiredKeys: ["memory"] });
    const nodes = fc.array(fc.record({ numaNode: fc.nat(7), limits }));
    fc.assert(
      fc.property(nodes, (all) => {
        const parts = all.map(
          (one) =>
            `${one.numaNode}:${Object.entries(one.limits)
              .map((pair) => pair.join("="))
              .join()}`,
        );
        expect(reservedMemoryOf(parts.join(";"))).to.eql(all);
      }),
      seeded,
    );
  });

  it("refuses what the kubelet refuses", () => {
    for (const text of [
      "0",
      "0:",
      "a:memory=1Gi",
      "0:cpu=1",
      "0:memory=1GB",
      "0:memory=1Gi;",
      "0:memory=1Gi,1:memory=1Gi",
    ])
      expect(reservedMemoryOf(text), text).to.equal(undefined);
  });
});
