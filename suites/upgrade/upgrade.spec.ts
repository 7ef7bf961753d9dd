import { DevicePlugin, expect, requiring, useNode, type TestPod } from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";
import { HOLDERS, MANAGERS, runPinned, WIDGETS } from "./allocations.js";
import { UpgradeHistory } from "./history.js";
import { resizing } from "./resizes.js";
import { withVolumes } from "./volumes.js";
import { named, newcomer, ORDINARY_PODS, remove } from "./workloads.js";

describe("Upgrade", () => {
  const node = useNode({ sides: true, labels: ["Disruptive", "Slow"], timeout: 900 });

  // It sets nothing, so each side runs with just the config that the user gave it.
  requiring({ estimate: 120 }).it("in place and its rollback keep every kind of pod as it is", async () => {
    const history = new UpgradeHistory(node);
    await history.settle(resizing, withVolumes, ...ORDINARY_PODS);
    await history.take("upgrade");
    await history.settle(() => newcomer(node, "born-on-candidate"));
    await history.take("rollback");
    await history.settle(() => newcomer(node, "born-after-rollback"));
    await history.conclude();
  });

  requiring({ ...MANAGERS, estimate: 100 }).it(
    "in place and its rollback keep each pod's CPUs, memory, devices, claims and CSI volumes",
    async () => {
      const history = new UpgradeHistory(node);
      await history.settle(...HOLDERS);
      await history.take("upgrade");
      await history.take("rollback");
      await history.conclude();
    },
  );

  requiring({ ...MANAGERS, estimate: 70 }).it(
    "of a drained node and its rollback start on the state files as they are, and give out all that was held",
    async () => {
      const plugin = new DevicePlugin(node, widgets(...WIDGETS));
      async function fill(when: string): Promise<TestPod[]> {
        await plugin.restart();
        const [{ pod }, withDevices] = await Promise.all([
          runPinned(node, `pinned-${when}`),
          node.run(named(`devices-${when}`, widgetPod(WIDGETS.length))),
        ]);
        expect(await widgetsOf(withDevices), `the devices given out ${when}`).to.deep.equal(WIDGETS);
        return [pod, withDevices];
      }

      let held = await fill("before");
      for (const [when, side] of Object.entries({
        upgraded: node.sides.candidate,
        "rolled-back": node.sides.baseline,
      })) {
        await Promise.all(held.map(remove));
        await node.kubelet.replace(side);
        held = await fill(when);
      }
    },
  );
});
