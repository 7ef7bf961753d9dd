import { expect, pods, useNode } from "nodeproof";
import { RUNTIME } from "../support/labels.js";

describe("KubeletConfig", () => {
  const node = useNode({
    versions: ">=1.31",
    labels: ["KubeletCgroupDriverFromCRI", ...RUNTIME.labels],
    needs: { features: { cgroupDriver: true } },
  });

  /** The drivers in whose form a new pod has a cgroup. */
  async function driversOfNewPod(): Promise<string[]> {
    const { uid } = await node.run(pods.idle());
    const find = 'find /sys/fs/cgroup/ -type d -name "*pod$1*" -printf "%f\\n" 2>/dev/null | sort -u';
    const names = (await node.sh(find, uid.replaceAll("-", "?"))).split("\n").filter(Boolean);
    return names.map((name) => (name.endsWith(".slice") ? "systemd" : "cgroupfs"));
  }

  it("takes the cgroup driver from the runtime, over the one in its file", async () => {
    const ofRuntime = await driversOfNewPod();
    expect(ofRuntime, "the drivers at first").to.have.lengthOf(1);
    const cgroupDriver = ofRuntime.includes("systemd") ? "cgroupfs" : "systemd";
    // /configz shows the file's driver before 1.35, and the runtime's from then on.
    await node.kubelet.reconfigure({ kubelet: { cgroupDriver } }, { prove: false });
    expect(await node.readFile("/var/lib/kubelet/config.yaml"), "its file").to.include(`cgroupDriver: ${cgroupDriver}`);

    expect(await driversOfNewPod(), "the drivers afterwards").to.deep.equal(ofRuntime);
  });
});
