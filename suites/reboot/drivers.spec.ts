import {
  check,
  CsiDriver,
  DevicePlugin,
  DraDriver,
  expect,
  requiring,
  restartingPod,
  statusIn,
  useNode,
} from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { DRA_GATE } from "../support/drivers.js";
import { widgetPod } from "../support/devices/widget-pods.js";
import { untilReadmitted } from "../support/kubelet-restart.js";

describe("Reboot", () => {
  const node = useNode({ labels: ["Disruptive"] });

  requiring({ labels: ["DevicePlugins"] }).it(
    "fails a pod rather than start it on a device that no plugin has reported since",
    async () => {
      await new DevicePlugin(node, widgets("a")).start();
      const pod = await node.run(widgetPod(1, { spec: { restartPolicy: "Always" } }));
      await node.reboot();
      const { status } = await pod.until(
        "is rejected or runs again",
        (now) => now.status?.phase === "Failed" || (statusIn(now, "main")?.restartCount ?? 0) > 0,
      );

      check("what becomes of the pod", status?.reason ?? "it runs", (it) => it.to.equal("UnexpectedAdmissionError"));
    },
  );

  it("starts a pod only when its CSI driver is back and has staged and published its volume again", async () => {
    const driver = await new CsiDriver(node).start();
    const pod = await node.run(restartingPod({ volumes: { data: await driver.claim() } }));
    await pod.sh("echo kept >/data/file");
    await node.reboot();
    const since = driver.calls.all.length;
    await untilReadmitted(node);
    expect(await pod.containerStatus(), "its container without the driver").to.include({ restartCount: 0 });
    await driver.restart();

    await pod.untilContainerRunning("main", 1);
    const methods = driver.calls.all.slice(since).map(({ method }) => method);
    expect(methods.filter((method) => method.endsWith("Volume")).slice(0, 2)).to.deep.equal([
      "NodeStageVolume",
      "NodePublishVolume",
    ]);
    expect(await pod.sh("cat /data/file")).to.equal("kept");
  });

  requiring({ ...DRA_GATE, kubelet: { syncFrequency: "2s" } }).it(
    "starts a pod only when its DRA driver is back and has prepared its claim again",
    async () => {
      const driver = await new DraDriver(node).start();
      const pod = await node.run(driver.pod({ widget: await driver.claim() }, { spec: { restartPolicy: "Always" } }));
      await node.reboot();
      const before = driver.calls.of("NodePrepareResources").length;
      await untilReadmitted(node);
      expect(await pod.containerStatus(), "its container without the driver").to.include({ restartCount: 0 });
      await driver.restart();

      await pod.untilContainerRunning("main", 1);
      expect(driver.calls.of("NodePrepareResources").length, "the calls to prepare it").to.be.above(before);
    },
  );
});
