import { expect } from "chai";
import { discoverSpecs } from "../../../lib/runner/lane-host/lane-process.js";
import type { DeclaredSpec } from "../../../lib/runner/lane-child/protocol.js";
import { select } from "../../../lib/runner/plan/select.js";
import { makePlan, type Plan } from "../../../lib/runner/plan/plan.js";
import { targetOfVersion } from "../../../lib/providers/kind/target.js";

const keysOf = ({ specs }: Plan) => specs.map((spec) => `${spec.case.target} ${spec.case.id}`);

describe("the plan of the built-in suites", () => {
  let specs: DeclaredSpec[];
  const planOf = (versions: string[], shard?: { index: number; total: number }, from = specs) =>
    makePlan(
      from,
      versions.map((version) => targetOfVersion(version, "packages")),
      { imageSource: "packages", repeat: 1, shard },
    );

  before(async () => (specs = await discoverSpecs(undefined, new AbortController().signal)));

  it("puts each suite on the version that it prefers", () => {
    const suitesOn = (target: string) => [
      ...new Set(planOf([]).specs.flatMap((spec) => (spec.case.target === target ? spec.case.suite : []))),
    ];

    expect(suitesOn("1.21")).to.eql(["DynamicKubeletConfig"]);
    expect(suitesOn("1.34")).to.include.members(["Eviction", "Metrics"]).and.not.include("DynamicKubeletConfig");
  });

  it("gives a spec an id that no selection changes", async () => {
    const focused = planOf(
      ["1.34"],
      undefined,
      await select(specs, { grep: [/metrics\/resource/], skip: [/swap/] }, new AbortController().signal),
    );

    expect(focused.specs).to.not.be.empty;
    expect(keysOf(planOf(["1.34"]))).to.include.members(keysOf(focused));
    expect(new Set(keysOf(planOf(["1.34"]))).size).to.equal(specs.length);
  });

  it("keeps the id of a spec that has moved to another suite", () => {
    const moved = planOf([]).specs.find((spec) => spec.case.id === "podlifecycle-94acb3b4");

    expect(moved?.case.suite).to.equal("Probes");
  });

  for (const total of [2, 3, 7]) {
    it(`puts each spec in exactly one of ${total} shards of about equal length`, () => {
      const versions = ["1.21", "1.31", "1.34"];
      const whole = planOf(versions);
      const shards = Array.from({ length: total }, (_, index) => planOf(versions, { index: index + 1, total }));
      const seconds = (plan: Plan) =>
        plan.specs.reduce((sum, { requirements }) => sum + (requirements.inapplicable ? 0 : requirements.estimate), 0);

      expect(shards.flatMap(keysOf)).to.have.members(keysOf(whole));
      for (const shard of shards) {
        expect(shard.hash).to.equal(whole.hash);
        expect((seconds(shard) * total) / seconds(whole)).to.be.within(0.75, 1.25);
      }
    });
  }
});
