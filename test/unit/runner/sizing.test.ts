import { expect } from "chai";
import type { PlannedSpec } from "../../../lib/runner/plan/plan.js";
import { nodesFor, sizeClusters } from "../../../lib/runner/schedule/sizing.js";

describe("the workers of a cluster", () => {
  const specs = (count: number, access: string, estimate = 10) =>
    Array(count).fill({ requirements: { access, estimate } }) as PlannedSpec[];
  const nodes = (lanes: number, exclusive: number, sharing: number) =>
    nodesFor([...specs(exclusive, "exclusive"), ...specs(sharing, "pods")], { lanes, recordSurface: false });

  it("are one for each lane when no spec may share", () =>
    expect(nodes(4, 9, 0)).to.eql({ workers: 4, sharedNodes: 0 }));
  it("are one for eight lanes when all may", () => expect(nodes(12, 0, 90)).to.eql({ workers: 2, sharedNodes: 2 }));
  it("follow the share of each kind", () => expect(nodes(12, 50, 50)).to.eql({ workers: 8, sharedNodes: 1 }));
  it("are no more than the host has room for, however many lanes share", () => {
    const mixed = [...specs(500, "exclusive"), ...specs(20, "pods")];
    expect(nodesFor(mixed, { lanes: 16, mostNodes: 12, recordSurface: false })).to.eql({ workers: 12, sharedNodes: 1 });
  });
  it("are few when one long spec decides how long the run takes", () => {
    const uneven = [...specs(1, "exclusive", 300), ...specs(20, "exclusive")];
    expect(nodesFor(uneven, { lanes: 12, recordSurface: false })).to.eql({ workers: 3, sharedNodes: 0 });
  });
  it("are never more than the lanes", () => expect(nodes(1, 5, 5)).to.eql({ workers: 1, sharedNodes: 1 }));
});

describe("the clusters that may run beside the main one", () => {
  const cluster = (count: number, requirements = {}) => ({
    specs: Array(count).fill({ requirements: { access: "exclusive", estimate: 10, ...requirements } }),
    mostNodes: 12,
    recordSurface: false,
  });
  const sized = (room: number, ...others) =>
    sizeClusters([cluster(800), ...others], room, undefined)
      .slice(1)
      .map(({ isSmall, workers }) => isSmall && workers);

  it("are the small ones, each with the workers that let it end first", () =>
    expect(sized(31, cluster(3), cluster(90))).to.eql([1, 3]));

  it("are no more than the host has room for, counting each control plane", () => {
    expect(sized(18, cluster(3), cluster(90))).to.eql([1, false]);
    expect(sized(14, cluster(3))).to.eql([false]);
  });

  for (const [what, other] of Object.entries({
    "many specs": cluster(200),
    "a spec that outlasts the large one": cluster(1, { estimate: 900 }),
    "a spec that runs alone": cluster(1, { alone: true }),
  }))
    it(`include none with ${what}`, () => expect(sized(31, other)).to.eql([false]));
});
