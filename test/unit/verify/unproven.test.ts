import { expect } from "chai";
import { check, CLUSTER, fields, flags, patches } from "./support.js";

describe("what a boot does not prove of a kind config", () => {
  const unprovenOf = (text: string): string => check(CLUSTER + text).plan.unproven.join("\n");

  it("is nothing where it has only the kubelet's fields and flags", () => {
    expect(unprovenOf(patches("", fields("maxPods: 61"), flags("Init", "v: '2'")))).to.equal("");
  });

  it("is each patch of another program", () => {
    const ofKubeadm = patches("", "kind: ClusterConfiguration\napiServer: {extraArgs: {v: '2'}}");
    expect(unprovenOf(`${ofKubeadm}containerdConfigPatches: ["a = 1"]\n`)).to.match(
      /^the ClusterConfiguration patch at line \d+\nthe containerd patch at line \d+$/,
    );
  });
});
