import { expect } from "chai";
import { gateObstacle, gatesOf } from "../../../lib/commands/run/kind-gates.js";

describe("the gates of a spec", () => {
  it("are those of its file and of its flags", () => {
    const settings = {
      kubelet: { featureGates: { A: false, Removed: null } },
      flags: ["--v=4", "--feature-gates=B=true,C=false"],
    };

    expect(gatesOf(settings)).to.eql(["A=false", "B=true", "C=false"]);
  });

  it("skip it when the kubelet has locked or removed one, but not when the name is misspelt", () => {
    const locked = "cannot set feature gate SidecarContainers to false, feature is locked to true";

    expect(gateObstacle("SidecarContainers=false", locked)).to.match(/SidecarContainers.*locked to true/);
    expect(gateObstacle("DynamicKubeletConfig=true", "unrecognized feature gate: DynamicKubeletConfig")).to.match(
      /removed/,
    );
    expect(gateObstacle("QOSReserverd=true", "unrecognized feature gate: QOSReserverd")).to.equal(undefined);
    expect(gateObstacle("QOSReserved=true", "failed to load kubelet config file")).to.equal(undefined);
  });
});
