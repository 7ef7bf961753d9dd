import { expect } from "chai";
import { KubernetesVersion } from "../../../lib/model/version.js";
import type { ExistingTarget } from "../../../lib/providers/existing/target.js";
import { targetOfVersion } from "../../../lib/providers/kind/target.js";
import type { DeclaredSpec } from "../../../lib/runner/lane-child/protocol.js";
import { makePlan, type PlannedTarget } from "../../../lib/runner/plan/plan.js";

function planned(gate: string, target: PlannedTarget) {
  const spec = { suite: "Own", title: "Own spec", requirements: [{ access: "pods", gates: [gate] }] } as DeclaredSpec;
  return makePlan([spec], [target], { imageSource: "packages", repeat: 1 }).specs[0].requirements;
}

const onKind = (gate: string, version: string) => planned(gate, targetOfVersion(version, "registry"));
const onExisting = (gate: string, version: string) =>
  planned(gate, { id: "worker", version: KubernetesVersion.of(version), node: {} } as ExistingTarget);

describe("a spec's gate", () => {
  const CASES: [why: string, gate: string, version: string, isTurnedOn: boolean][] = [
    ["it is alpha", "InPlacePodVerticalScaling", "1.31.4", true],
    ["it is beta and off", "ImageVolume", "1.34.3", true],
    ["it is on by default", "InPlacePodVerticalScaling", "1.33.4", false],
    ["it was removed with its feature stable", "EphemeralContainers", "1.34.3", false],
    ["it came in a minor whose default is not known", "SidecarContainers", "1.28.15", true],
    ["no release has it, but a developer's kubelet may", "NewFeature", "1.34.3", true],
  ];

  for (const [why, gate, version, isTurnedOn] of CASES) {
    it(`is ${isTurnedOn ? "turned on" : "left alone"} where ${why}`, () => {
      const { clusterGates, labels, inapplicable } = onKind(gate, version);

      expect(clusterGates).to.eql(isTurnedOn ? { [gate]: true } : {});
      expect([labels, inapplicable]).to.eql([[gate], undefined]);
    });
  }

  it("keeps the spec from an existing node only if that release has it off", () => {
    expect(onExisting("InPlacePodVerticalScaling", "1.32.3").inapplicable).to.equal(
      "needs the feature gate InPlacePodVerticalScaling, which 1.32 has off by default",
    );
    expect(onExisting("InPlacePodVerticalScaling", "1.33.4").inapplicable).to.equal(undefined);
  });
});
