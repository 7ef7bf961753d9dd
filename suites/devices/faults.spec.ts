import { check, DevicePlugin, eventually, podResourcesClient, requiring, useNode, type Pod } from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { widgetPod, widgetsOf } from "../support/devices/widget-pods.js";

describe("Devices", () => {
  const node = useNode({ labels: ["DevicePlugins"] });

  requiring({ versions: ">=1.20" }).it(
    "keeps a device reserved while its Allocate is slow and another pod ends",
    async () => {
      let wanted = "a";
      const prefer = ({ available }: { available: string[] }): string[] => available.filter((id) => id === wanted);
      const plugin = await new DevicePlugin(node, widgets("a", "b"), { prefer }).start();
      const api = await podResourcesClient(node);
      const first = "trap 'until [ -e /tmp/go ]; do sleep 0.2; done; exit 0' TERM";
      const ending = await node.run(widgetPod(1, { first, spec: { terminationGracePeriodSeconds: 120 } }));
      await widgetsOf(ending);
      await ending.delete();

      wanted = "b";
      const held = plugin.calls.inject({ method: "Allocate", hold: "answer", times: 1 });
      const slow = await node.submit(widgetPod(1));
      await held.untilMet();
      await ending.exec(["touch", "/tmp/go"]);
      await eventually(
        "the first pod has ended",
        async () => (await node.api.find<Pod>(ending.path))?.status?.phase !== "Running",
      );
      // As a monitoring agent does. It makes the kubelet free the devices of the pods that have ended.
      await api.call("List");
      held.lift();
      await slow.untilRunning();

      const given = [await widgetsOf(slow), await widgetsOf(await node.run(widgetPod(1)))];
      check("the devices of the two pods", given.join(" and "), (it) => it.to.equal("b and a"));
    },
  );
});
