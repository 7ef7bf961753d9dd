import { DevicePlugin, expect, expectIncrease, useNode } from "nodeproof";
import { RESOURCE, widgets } from "../support/devices/plugin.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";

describe("Devices", () => {
  const node = useNode({ labels: ["DevicePlugins"] });

  it("gives the Node every device as capacity, and the healthy ones as allocatable", async () => {
    const plugin = await new DevicePlugin(node, widgets("a", "b")).start();

    await plugin.offer([{ id: "a", unhealthy: true }, { id: "b" }]);
    await plugin.offer(widgets("a", "b", "c"));
    await plugin.offer(widgets("c"));
  });

  it("refuses a plugin with an unknown API version or a reserved resource name", async () => {
    const plugin = new DevicePlugin(node, []);

    for (const wrong of [{ version: "v0" }, { resourceName: "widget" }, { resourceName: "kubernetes.io/widget" }])
      expect(await plugin.refusal(wrong)).to.include(Object.values(wrong).join());
  });

  it("finds a plugin whose socket appears in plugins_registry, and drops it with the socket", async () => {
    const plugin = await new DevicePlugin(node, widgets("watched"), { isWatched: true }).start();

    const { request } = await plugin.calls.untilAnswered("NotifyRegistrationStatus");
    expect(request).to.deep.equal({ registered: true, error: "" });
    expect(await widgetsOf(await node.run(widgetPod(1)))).to.deep.equal(["watched"]);
    await plugin.stop();
    await plugin.untilAdvertised({ allocatable: 0 });
  });

  it("counts each registration and each allocation in the kubelet's metrics", async () => {
    // The kubelet counts before the Node shows the devices and before the pod runs, so no later count is to come.
    const once = { scrape: () => node.metrics(), labels: { resource_name: RESOURCE }, by: 1, holdSeconds: 0 };

    await expectIncrease({ ...once, metric: "kubelet_device_plugin_registration_total" }, () =>
      new DevicePlugin(node, widgets("a", "b")).start(),
    );
    await expectIncrease({ ...once, metric: "kubelet_device_plugin_alloc_duration_seconds_count" }, () =>
      node.run(widgetPod(2)),
    );
  });
});
