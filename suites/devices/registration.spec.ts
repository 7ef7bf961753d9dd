import { eventually, expect, expectIncrease, useNode } from "nodeproof";
import { serveGrpc, unary } from "../support/devices/grpc.js";
import { DEVICE_PLUGIN, DevicePlugin, PLUGIN_SOCKET, REGISTRATION, RESOURCE } from "../support/devices/plugin.js";
import { registrationClient, untilAdvertised, widgets } from "../support/devices/plugin.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";

const WATCHED_SOCKET = "/var/lib/kubelet/plugins_registry/nodeproof.sock";
const WATCHED = { file: "plugin-registration.proto", name: "pluginregistration.Registration" };

describe("Devices", () => {
  const node = useNode({ labels: ["DevicePlugins"] });

  it("gives the Node every device as capacity, and the healthy ones as allocatable", async () => {
    const plugin = await new DevicePlugin(node, widgets("a", "b")).start();

    await plugin.offer([{ id: "a", unhealthy: true }, { id: "b" }]);
    await plugin.offer(widgets("a", "b", "c"));
    await plugin.offer(widgets("c"));
  });

  it("refuses a plugin with an unknown API version or a reserved resource name", async () => {
    // It serves, so that nothing but the request can be the cause.
    await serveGrpc(node, PLUGIN_SOCKET, [[DEVICE_PLUGIN, new DevicePlugin(node, []).handlers()]]);
    const kubelet = await registrationClient(node);

    for (const wrong of [{ version: "v0" }, { resourceName: "widget" }, { resourceName: "kubernetes.io/widget" }])
      expect(await kubelet.refusal("Register", { ...REGISTRATION, ...wrong })).to.include(Object.values(wrong).join());
  });

  it("finds a plugin whose socket appears in plugins_registry, and drops it with the socket", async () => {
    const statuses: object[] = [];
    const registration = {
      GetInfo: unary(() => ({ type: "DevicePlugin", name: RESOURCE, supportedVersions: [REGISTRATION.version] })),
      NotifyRegistrationStatus: unary((status: object) => {
        statuses.push(status);
        return {};
      }),
    };
    await untilAdvertised(node, { allocatable: 0 });
    const socket = await serveGrpc(node, WATCHED_SOCKET, [
      [WATCHED, registration],
      [DEVICE_PLUGIN, new DevicePlugin(node, widgets("watched")).handlers()],
    ]);

    await eventually("the plugin is told that it is registered", () =>
      expect(statuses.at(-1)).to.deep.equal({ registered: true, error: "" }),
    );
    await untilAdvertised(node, { capacity: 1, allocatable: 1 });
    expect(await widgetsOf(await node.run(widgetPod(1)))).to.deep.equal(["watched"]);
    await socket.close();
    await untilAdvertised(node, { allocatable: 0 });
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
