import { CsiDriver, eventually, expect, requiring, uniqueName, useNode } from "nodeproof";
import { DISRUPTIVE, requestsOf } from "../support/drivers.js";
import { untilWarning } from "../support/starts.js";
import { MiB } from "../support/units.js";
import { CSI, idOf, podWith, PUBLISH, secretWith, STAGE } from "./support.js";

const EXPAND = "NodeExpandVolume";
const storage = "16Mi";

describe("CSI", () => {
  const node = useNode(CSI);

  async function expandable(csi: object = {}): Promise<{ driver: CsiDriver; claim: Parameters<typeof idOf>[0] }> {
    const driver = await new CsiDriver(node, { capabilities: ["STAGE_UNSTAGE_VOLUME", "EXPAND_VOLUME"] }).start();
    const storageClassName = uniqueName("expandable");
    await node.create("/apis/storage.k8s.io/v1/storageclasses", {
      metadata: { name: storageClassName },
      provisioner: driver.name,
      allowVolumeExpansion: true,
    });
    return { driver, claim: await driver.claim({ storageClassName, csi }) };
  }

  const pathOf = (name: string): string => `/api/v1/namespaces/${node.namespace}/persistentvolumeclaims/${name}`;

  /** Asks for more, and does what a driver's resizer does before the node's turn. */
  async function grow(name: string): Promise<void> {
    await node.api.patch(pathOf(name), { spec: { resources: { requests: { storage } } } });
    await node.api.patch(`${pathOf(name)}/status`, {
      status: {
        allocatedResources: { storage },
        allocatedResourceStatuses: { storage: "NodeResizePending" },
        conditions: [{ type: "FileSystemResizePending", status: "True" }],
      },
    });
    await node.api.patch(`/api/v1/persistentvolumes/${name}`, { spec: { capacity: { storage } } });
  }

  async function untilGrown(name: string): Promise<void> {
    await eventually("the claim has its new size, and no condition", async () => {
      const { status } = await node.api.get<{ status: { capacity: object; conditions?: object[] } }>(pathOf(name));
      expect([status.capacity, status.conditions ?? []]).to.deep.equal([{ storage }, []]);
    });
  }

  it("expands a volume in use, and reports its new size only once the driver has succeeded", async () => {
    const { driver, claim } = await expandable();
    const pod = await node.run(podWith(claim));
    const failing = driver.calls.inject({ method: EXPAND, fail: "Unavailable", message: "the array is busy" });
    await grow(idOf(claim));
    await failing.untilMet(2);
    await untilWarning(pod, "VolumeResizeFailed", /the array is busy/);
    expect(await node.api.get(pathOf(idOf(claim)))).to.nested.include({ "status.capacity.storage": "8Mi" });

    failing.lift();
    await untilGrown(idOf(claim));
    expect((await driver.calls.untilAnswered(EXPAND)).request).to.deep.include({
      volumeId: idOf(claim),
      capacity: { requiredBytes: 16 * MiB },
      volumePath: requestsOf(driver, PUBLISH)[0]?.targetPath,
      stagingPath: requestsOf(driver, STAGE)[0]?.stagingPath,
    });
  });

  requiring({ versions: ">=1.27", labels: ["CSINodeExpandSecret"] }).it(
    "expands a volume that has grown while unused before its pod starts, with the secret for that",
    async () => {
      const { driver, claim } = await expandable({ nodeExpandSecretRef: await secretWith(node, "expand") });
      await grow(idOf(claim));
      await node.run(podWith(claim));

      expect(requestsOf(driver, EXPAND)[0]?.secrets).to.deep.equal({ expand: "the value of expand" });
      await untilGrown(idOf(claim));
    },
  );

  requiring(DISRUPTIVE).it("finishes an expansion during which the kubelet was killed", async () => {
    const { driver, claim } = await expandable();
    await node.run(podWith(claim));
    const held = driver.calls.inject({ method: EXPAND, hold: "answer", times: 1 });
    await grow(idOf(claim));
    await held.untilMet();
    await node.kubelet.kill();

    await driver.calls.untilAnswered(EXPAND);
    await untilGrown(idOf(claim));
  });
});
