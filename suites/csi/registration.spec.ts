import { CsiDriver, eventually, expect, requiring, useNode } from "nodeproof";
import { DISRUPTIVE, expectNotRegistered } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { CSI, podWith } from "./support.js";

const ZONE = "csi.nodeproof.test/zone";

describe("CSI", () => {
  const node = useNode(CSI);

  async function entryOf({ name }: CsiDriver): Promise<object | undefined> {
    const path = `/apis/storage.k8s.io/v1/csinodes/${node.name}`;
    const { spec } = await node.api.get<{ spec: { drivers?: { name: string }[] | null } }>(path);
    return spec.drivers?.find((entry) => entry.name === name);
  }

  requiring(DISRUPTIVE).it(
    "has a driver's id, topology and volume limit in the CSINode for as long as the driver is there",
    async () => {
      node.defer(() => node.patch({ metadata: { labels: { [ZONE]: null } } }));
      const info = { nodeId: "machine-7", maxVolumes: 3, topology: { segments: { [ZONE]: "north" } } };
      const driver = await new CsiDriver(node, { answers: { NodeGetInfo: () => info } }).start();
      const entry = { name: driver.name, nodeID: "machine-7", topologyKeys: [ZONE] };
      expect(await entryOf(driver)).to.deep.equal({ ...entry, allocatable: { count: 3 } });
      expect((await node.object()).metadata?.labels).to.include({ [ZONE]: "north" });

      await node.kubelet.restart();
      await driver.untilRegistered(2);
      expect(await entryOf(driver), "after the kubelet's restart").to.deep.equal({
        ...entry,
        allocatable: { count: 3 },
      });

      await driver.stop();
      await eventually("the driver has left the CSINode", async () =>
        expect(await entryOf(driver)).to.equal(undefined),
      );
      info.maxVolumes = 5;
      await driver.start();
      expect(await entryOf(driver), "after the driver's restart").to.deep.equal({
        ...entry,
        allocatable: { count: 5 },
      });
    },
  );

  it("refuses a driver that knows no version 1 of CSI, and tells it why", async () => {
    const driver = await new CsiDriver(node, { versions: ["0.3.0"] }).serve();

    await expectNotRegistered(driver, /0\.3\.0/);
    expect(await entryOf(driver)).to.equal(undefined);
  });

  for (const method of ["GetInfo", "NodeGetInfo", "NotifyRegistrationStatus"]) {
    it(`tries again to register a driver whose ${method} fails`, async () => {
      const driver = new CsiDriver(node);
      const failing = driver.calls.inject({ method, fail: "Unavailable", times: 2 });
      await driver.serve();
      await failing.untilMet();

      await driver.untilRegistered(1, { within: 20 });
      expect(await entryOf(driver)).to.include({ nodeID: node.name });
    });
  }

  it("starts a pod that came before its driver, once that is there", async () => {
    const driver = await new CsiDriver(node).install();
    const pod = await node.submit(podWith(await driver.claim()));
    await untilWarning(pod, "FailedMount", new RegExp(driver.name));

    await driver.start();
    await pod.untilRunning();
  });
});
