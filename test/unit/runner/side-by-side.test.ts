import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import type { ClusterPlan } from "../../../lib/commands/run/kind-cluster.js";
import { groupClusters, runSideBySide } from "../../../lib/commands/run/side-by-side.js";

function cluster(number: number, count: number, requirements = {}) {
  const spec = { requirements: { access: "exclusive", estimate: 10, ...requirements } };
  return { number, lanes: 12, specs: Array(count).fill(spec) } as ClusterPlan;
}

describe("the clusters that run at the same time", () => {
  const grouped = (room: number, ...others: ClusterPlan[]) =>
    groupClusters([cluster(1, 800), ...others], room).map((group) =>
      group.map(({ number, lanes }) => `${number} on ${lanes}`),
    );

  it("are a large one and the small ones, each with the workers that let it end first", () =>
    expect(grouped(30, cluster(2, 3), cluster(3, 90))).to.eql([["2 on 1", "3 on 3", "1 on 12"]]));

  it("are no more than the host has room for, counting each control plane", () => {
    expect(grouped(17, cluster(2, 3), cluster(3, 90))).to.eql([["2 on 1", "1 on 12"], ["3 on 12"]]);
    expect(grouped(13, cluster(2, 3))).to.eql([["1 on 12"], ["2 on 12"]]);
  });

  for (const [what, other] of Object.entries({
    "many specs": cluster(2, 200),
    "a spec that outlasts the large one": cluster(2, 1, { estimate: 900 }),
    "a spec that runs alone": cluster(2, 1, { alone: true }),
  })) {
    it(`include none with ${what}`, () => expect(grouped(30, other)).to.eql([["1 on 12"], ["2 on 12"]]));
  }
});

describe("running clusters side by side", () => {
  function start(count: number) {
    const begun: { plan: ClusterPlan; end: () => void; fail: (error: Error) => void }[] = [];
    const plans = Array.from({ length: count }, (_, index) => cluster(index + 1, 1));
    const all = runSideBySide(plans, (plan) => new Promise((end, fail) => begun.push({ plan, end, fail })));
    return { begun, all };
  }
  const stateOf = (promise: Promise<unknown>) =>
    Promise.race([promise.then(() => "ended", String), setImmediate("waiting")]);

  it("creates the nodes of one at a time, and goes on after one that ends without any", async () => {
    const { begun } = start(3);
    await setImmediate();
    expect(begun).to.have.length(1);
    begun[0]!.plan.onNodesUp!();
    await setImmediate();
    expect(begun).to.have.length(2);
    begun[1]!.end();
    await setImmediate();
    expect(begun).to.have.length(3);
  });

  it("gives no two lanes one number, and tells the last cluster when the others are gone", async () => {
    const { begun } = start(2);
    begun[0]!.plan.onNodesUp!();
    await setImmediate();
    const [side, main] = begun.map(({ plan }) => plan.neighbours!);

    expect([side!.nextLane(), main!.nextLane(), side!.nextLane()]).to.eql([1, 2, 3]);
    expect(await stateOf(main!.gone)).to.equal("waiting");
    begun[0]!.end();
    expect(await stateOf(main!.gone)).to.equal("ended");
  });

  it("throws one cluster's error only when the others have ended", async () => {
    const { begun, all } = start(2);
    begun[0]!.fail(new Error("no image"));

    expect(await stateOf(all)).to.equal("waiting");
    begun[1]!.end();
    expect(await stateOf(all)).to.equal("Error: no image");
  });
});
