import { DevicePlugin, endContainer, expect, requiring, restartContainer, useNode } from "nodeproof";
import { idleContainer } from "../support/container-kinds.js";
import { widgets } from "../support/devices/plugin.js";
import {
  expectNoneLeft,
  expectUndisturbed,
  widgetContainer,
  widgetInit,
  widgetPod,
  widgetsOf,
} from "../support/devices/widget-pods.js";
import { checkByContainer, readingScript, readingsOf } from "../support/inspect.js";
import { SMOKE } from "../support/labels.js";
import { verdictOn } from "../support/starts.js";

describe("Devices", () => {
  const node = useNode({ labels: ["DevicePlugins"] });

  requiring(SMOKE).it(
    "gives the variables, mounts and device files of an allocation to its container alone",
    async () => {
      const folder = await node.scratchFolder();
      await node.sh('echo from-the-node >"$1/driver"', folder);
      const allocate = (): object => ({
        mounts: [
          { hostPath: folder, containerPath: "/widget/fixed", readOnly: true },
          { hostPath: folder, containerPath: "/widget/open" },
        ],
        devices: [{ hostPath: "/dev/zero", containerPath: "/dev/widget0", permissions: "rw" }],
      });
      await new DevicePlugin(node, widgets("a"), { allocate }).start();
      const first = readingScript({
        widgets: 'echo "$WIDGETS"',
        files: "find / /dev -maxdepth 1 -name 'widget*' | xargs",
        driver: "cat /widget/fixed/driver",
        device: "stat -c '%F %t:%T' /dev/widget0",
        writing: "echo from-the-pod >/widget/open/answer; touch /widget/fixed/answer",
      });
      const manifest = widgetPod(1, { first });
      manifest.spec?.containers.push(idleContainer("other", first));
      const pod = await node.submit(manifest);

      checkByContainer(
        { main: await readingsOf(pod), other: await readingsOf(pod, "other") },
        {
          main: {
            widgets: "a",
            files: "/widget /dev/widget0",
            driver: "from-the-node",
            device: "character special file 1:5",
            writing: /^touch.*Read-only file system$/,
          },
          other: { widgets: "", files: "" },
        },
      );
      expect(await node.readFile(`${folder}/answer`)).to.equal("from-the-pod");
    },
  );

  it("gives a device to one container at a time, until its pod ends or is deleted", async () => {
    await new DevicePlugin(node, widgets("a", "b", "c")).start();
    const manifest = widgetPod(1);
    manifest.spec?.containers.push(widgetContainer("other", 1));
    const [deleted, ending] = await Promise.all([node.run(manifest), node.run(widgetPod(1))]);
    const given = [await widgetsOf(deleted), await widgetsOf(deleted, "other"), await widgetsOf(ending)];
    expect(given).to.have.deep.members([["a"], ["b"], ["c"]]);
    await expectNoneLeft(node);

    await Promise.all([deleted.delete(), endContainer(ending)]);
    await Promise.all([deleted.untilGone(), ending.untilPhase("Succeeded")]);
    expect(await widgetsOf(await node.run(widgetPod(3)))).to.deep.equal(["a", "b", "c"]);
  });

  it("allocates no unhealthy device, and leaves a pod running whose device turns unhealthy", async () => {
    const broken = ["x", "y", "z"].map((id) => ({ id, unhealthy: true }));
    const plugin = await new DevicePlugin(node, [...broken, ...widgets("a", "b")]).start();
    const pod = await node.run(widgetPod(2));
    expect(await widgetsOf(pod)).to.deep.equal(["a", "b"]);
    await plugin.offer([...broken, { id: "a", unhealthy: true }, { id: "b" }]);

    await expectNoneLeft(node);
    await pod.resync();
    await expectUndisturbed(pod);
  });

  it("passes an init container's devices on to the app container", async () => {
    await new DevicePlugin(node, widgets("a", "b", "c", "d", "e", "f")).start();
    const pod = await node.run(
      widgetPod(2, { spec: { initContainers: [widgetInit("one", 2), widgetInit("two", 2)] } }),
    );
    const given = await widgetsOf(pod);

    expect(given).to.have.lengthOf(2);
    for (const name of ["one", "two"]) expect(await widgetsOf(pod, name), name).to.deep.equal(given);
  });

  requiring({ versions: ">=1.29", labels: ["SidecarContainers"] }).it(
    "does not pass a sidecar's device on",
    async () => {
      await new DevicePlugin(node, widgets("a", "b")).start();
      const initContainers = [widgetContainer("side", 1, { restartPolicy: "Always" }), widgetInit("init", 1)];
      const pod = await node.run(widgetPod(1, { spec: { initContainers } }));
      const [side, init, main] = [await widgetsOf(pod, "side"), await widgetsOf(pod, "init"), await widgetsOf(pod)];

      expect([side, main]).to.have.deep.members([["a"], ["b"]]);
      expect(init, "the init container's device").to.deep.equal(main);
    },
  );

  requiring({ versions: ">=1.19" }).it(
    "allocates the devices that the plugin prefers among the free ones",
    async () => {
      const all = [..."abcdefghijklmnop"];
      const choices: string[] = [];
      await new DevicePlugin(node, widgets(...all), {
        prefer({ available, size }) {
          choices.push(`${size} of ${available.toSorted().join("")}`);
          return available.toSorted().slice(-size);
        },
      }).start();
      const manifest = widgetPod(2);
      manifest.spec?.containers.push(widgetContainer("other", 1));
      const pod = await node.run(manifest);

      expect([await widgetsOf(pod), await widgetsOf(pod, "other")]).to.deep.equal([["o", "p"], ["n"]]);
      expect(choices).to.deep.equal(["2 of abcdefghijklmnop", "1 of abcdefghijklmn"]);
    },
  );

  it("keeps a container's devices through its restart, and calls PreStartContainer before each start", async () => {
    const prepared: string[][] = [];
    const preStart = (ids: string[]): void => void prepared.push(ids);
    const plugin = await new DevicePlugin(node, widgets("a", "b", "c", "d"), { preStart }).start();
    const pod = await node.run(widgetPod(2, { spec: { restartPolicy: "Always" } }));
    const given = await widgetsOf(pod);
    expect(prepared, "the calls of PreStartContainer").to.deep.equal([given]);
    await restartContainer(pod);

    expect(await widgetsOf(pod)).to.deep.equal(given);
    expect(prepared, "the calls of PreStartContainer").to.deep.equal([given, given]);
    expect(plugin.allocations, "the calls of Allocate").to.deep.equal([given]);
  });

  requiring(SMOKE).it(
    "rejects a pod whose Allocate call fails, in the plugin's words, and loses no device by it",
    async () => {
      const plugin = await new DevicePlugin(node, widgets("a")).start();
      plugin.calls.inject({ method: "Allocate", fail: "Internal", message: "the widget is jammed", times: 1 });
      const { verdict, message } = await verdictOn(await node.submit(widgetPod(1)));
      expect(verdict).to.equal("UnexpectedAdmissionError");
      expect(message).to.include("the widget is jammed");

      expect(await widgetsOf(await node.run(widgetPod(1)))).to.deep.equal(["a"]);
    },
  );
});
