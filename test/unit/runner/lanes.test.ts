import { expect } from "chai";
import type { PlannedSpec } from "../../../lib/runner/plan/plan.js";
import { nodesFor } from "../../../lib/runner/schedule/lanes.js";

describe("the workers of a cluster", () => {
  const specs = (count: number, access: string) =>
    Array(count).fill({ requirements: { access, estimate: 10 } }) as PlannedSpec[];
  const nodes = (lanes: number, exclusive: number, sharing: number) =>
    nodesFor([...specs(exclusive, "exclusive"), ...specs(sharing, "pods")], { lanes, recordSurface: false });

  it("are one for each lane when no spec may share", () =>
    expect(nodes(4, 9, 0)).to.eql({ workers: 4, sharedNodes: 0 }));
  it("are one for eight lanes when all may", () => expect(nodes(12, 0, 90)).to.eql({ workers: 2, sharedNodes: 2 }));
  it("follow the share of each kind", () => expect(nodes(12, 50, 50)).to.eql({ workers: 7, sharedNodes: 1 }));
  it("are never more than the lanes", () => expect(nodes(1, 5, 5)).to.eql({ workers: 1, sharedNodes: 1 }));
});
