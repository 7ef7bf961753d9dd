import { DevicePlugin, useNode } from "nodeproof";
import { idleContainer } from "../support/container-kinds.js";
import { RESOURCE, widgets } from "../support/devices/plugin.js";
import { widgetPod } from "../support/devices/widget-pods.js";
import { checkByContainer, readingScript, readingsOf } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";

describe("Devices", () => {
  const node = useNode({
    versions: ">=1.29",
    labels: ["DevicePlugins", "DevicePluginCDIDevices", ...RUNTIME.labels],
    needs: { features: { cdiDevices: true } },
  });

  it("gives the CDI devices of an allocation to its container alone", async () => {
    const containerEdits = { env: ["FROM_CDI=a"], deviceNodes: [{ path: "/dev/widget0", hostPath: "/dev/zero" }] };
    const described = { cdiVersion: "0.5.0", kind: RESOURCE, devices: [{ name: "a", containerEdits }] };
    await node.writeFile("/var/run/cdi/nodeproof-widgets.json", JSON.stringify(described));
    const allocate = (ids: string[]): object => ({ cdiDevices: ids.map((id) => ({ name: `${RESOURCE}=${id}` })) });
    await new DevicePlugin(node, widgets("a"), { allocate }).start();
    const first = readingScript({ variable: 'echo "$FROM_CDI"', device: "find /dev -name 'widget*' -type c" });
    const manifest = widgetPod(1, { first });
    manifest.spec?.containers.push(idleContainer("other", first));
    const pod = await node.submit(manifest);

    checkByContainer(
      { main: await readingsOf(pod), other: await readingsOf(pod, "other") },
      { main: { variable: "a", device: "/dev/widget0" }, other: { variable: "", device: "" } },
    );
  });
});
