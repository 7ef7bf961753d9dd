import { checkEach, CsiDriver, eventually, expect, present, requiring, useNode } from "nodeproof";
import { DISRUPTIVE, remove, requestsOf } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { CSI, idOf, podWith, PUBLISH } from "./support.js";

const STATS = "NodeGetVolumeStats";

function usage(used: number): object[] {
  return [
    { unit: "BYTES", total: 9_000_000_000, used, available: 5000 },
    { unit: "INODES", total: 900, used: 30, available: 800 },
  ];
}

describe("CSI", () => {
  const node = useNode(CSI);

  requiring(DISRUPTIVE).it(
    "has the driver's figures in the Summary, also after a restart of the driver or the kubelet",
    async () => {
      let used = 1000;
      const answers = { [STATS]: () => ({ usage: usage(used) }) };
      const driver = await new CsiDriver(node, { capabilities: ["GET_VOLUME_STATS"], answers }).start();
      const claim = await driver.claim();
      const pod = await node.run(podWith(claim));
      const untilShown = (): Promise<unknown> =>
        eventually(`the Summary has ${used} bytes in use`, async () =>
          expect(present((await pod.stats()).volume?.[0], "the volume")).to.deep.include({
            ...{ capacityBytes: 9_000_000_000, usedBytes: used, availableBytes: 5000 },
            ...{ inodes: 900, inodesUsed: 30, inodesFree: 800 },
            pvcRef: { name: idOf(claim), namespace: node.namespace },
          }),
        );
      await untilShown();
      const volumePath = requestsOf(driver, PUBLISH)[0]?.targetPath;
      expect(requestsOf(driver, STATS)[0]).to.include({ volumeId: idOf(claim), volumePath });

      for (const restarted of [driver, node.kubelet]) {
        await restarted.restart();
        used += 1000;
        await untilShown();
      }
    },
  );

  it("has the driver's figures in a claim's metrics, and counts its calls by their codes", async () => {
    const answers = { [STATS]: () => ({ usage: usage(1000) }) };
    const driver = await new CsiDriver(node, { capabilities: ["GET_VOLUME_STATS"], answers }).start();
    const claim = await driver.claim();
    driver.calls.inject({ method: PUBLISH, fail: "NotFound", times: 2 });
    const pod = await node.run(podWith(claim));
    const ofClaim = { namespace: node.namespace, persistentvolumeclaim: idOf(claim) };

    await eventually("the metrics have the claim", async () => {
      const scrape = await node.metrics();
      checkEach(Object.entries({ used_bytes: 1000, capacity_bytes: 9e9, inodes_free: 800 }), ([name, value]) =>
        expect(scrape.value(`kubelet_volume_stats_${name}`, ofClaim), name).to.equal(value),
      );
    });
    await remove(pod);
    const scrape = await node.metrics();
    const ofCalls = { driver_name: driver.name, method_name: `/csi.v1.Node/${PUBLISH}` };
    const counts = ["NotFound", "OK"].map((code) =>
      scrape.total("csi_operations_seconds_count", { ...ofCalls, grpc_status_code: code }),
    );
    expect(counts, "the calls that failed, and those that did not").to.deep.equal([2, 1]);
  });

  // Later releases ask through another call.
  requiring({
    versions: "<1.37",
    labels: ["CSIVolumeHealth"],
    kubelet: { featureGates: { CSIVolumeHealth: true } },
  }).it("warns a pod of a volume that its driver calls abnormal", async () => {
    const condition = { abnormal: false, message: "all is well" };
    const answers = { [STATS]: () => ({ usage: usage(1000), condition }) };
    const driver = await new CsiDriver(node, {
      capabilities: ["GET_VOLUME_STATS", "VOLUME_CONDITION"],
      answers,
    }).start();
    const pod = await node.run(podWith(await driver.claim()));
    const untilHealth = (abnormal: boolean): Promise<unknown> =>
      eventually(`the Summary has the volume as ${abnormal ? "abnormal" : "normal"}`, async () =>
        expect((await pod.stats()).volume?.[0]).to.deep.include({ volumeHealthStats: { abnormal } }),
      );
    await untilHealth(false);
    expect((await pod.events()).map(({ reason }) => reason)).not.to.include("VolumeConditionAbnormal");

    Object.assign(condition, { abnormal: true, message: "the disk is on fire" });
    await untilHealth(true);
    await untilWarning(pod, "VolumeConditionAbnormal", /the disk is on fire/);
  });
});
