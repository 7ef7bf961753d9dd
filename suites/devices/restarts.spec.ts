import {
  check,
  DevicePlugin,
  eventually,
  expect,
  isReady,
  requiring,
  restartContainer,
  statusIn,
  useNode,
  type Pod,
  type TestPod,
} from "nodeproof";
import { widgets } from "../support/devices/plugin.js";
import { expectNoneLeft, expectUndisturbed, widgetInit, widgetPod, widgetsOf } from "../support/devices/widget-pods.js";
import { expectRefused } from "../support/starts.js";

const ALL = ["a", "b", "c", "d"];

describe("Devices", () => {
  const node = useNode({ labels: ["DevicePlugins"] });

  /** Asserts that a pod holds its devices still: a new pod gets just the others, and its next container the same. */
  async function expectHeld(pod: TestPod, held: string[]): Promise<void> {
    const others = ALL.filter((id) => !held.includes(id));
    const newcomer = await node.run(widgetPod(others.length));
    // A rejection is slow to reach the status, but its event is sent ahead of those of any later pod.
    await eventually("the new pod's events have arrived", async () =>
      expect((await newcomer.events()).map(({ reason }) => reason)).to.include("Started"),
    );
    const rejection = (await pod.events()).find(({ reason = "" }) => /Admission|^OutOf/.test(reason));
    check("the rejection of the pod that had devices", rejection?.reason ?? "none", (it) => it.to.equal("none"));

    await pod.resync();
    await expectUndisturbed(pod);
    expect(await widgetsOf(newcomer), "the new pod's widgets").to.deep.equal(others);
    await restartContainer(pod);
    expect(await widgetsOf(pod), "the widgets of the restarted container").to.deep.equal(held);
  }

  for (const [which, initContainers] of Object.entries({
    "a pod": [],
    "a pod whose init container had them too": [widgetInit("init", 2)],
  })) {
    requiring({ labels: ["Disruptive"] }).it(`keeps the devices of ${which} through a kubelet restart`, async () => {
      const plugin = await new DevicePlugin(node, widgets(...ALL)).start();
      const pod = await node.run(widgetPod(2, { spec: { initContainers, restartPolicy: "Always" } }));
      const held = await widgetsOf(pod);
      await node.kubelet.restart();

      // That is how a plugin learns that it must register again.
      await eventually("the kubelet has removed the plugin's socket", async () =>
        expect(await node.sh('[ -e "$1" ] || echo removed', plugin.socketPath)).to.equal("removed"),
      );
      await plugin.restart();
      await expectHeld(pod, held);
    });
  }

  it("allocates nothing while a plugin is away, and keeps a pod's devices until it is back", async () => {
    const plugin = await new DevicePlugin(node, widgets(...ALL)).start();
    const pod = await node.run(widgetPod(2, { spec: { restartPolicy: "Always" } }));
    const held = await widgetsOf(pod);
    await plugin.stop();

    await plugin.untilAdvertised({ capacity: ALL.length, allocatable: 0 });
    await expectNoneLeft(node);
    await plugin.start();
    await expectHeld(pod, held);
  });

  requiring({ labels: ["Disruptive"] }).it(
    "fails a pod that has lost its sandbox, rather than start it on a device that no plugin has vouched for",
    async () => {
      await new DevicePlugin(node, widgets("a")).start();
      const pod = await node.run(widgetPod(1, { spec: { restartPolicy: "Always" } }));
      await pod.loseSandbox();

      const runsAgain = (now: Pod): boolean => (statusIn(now, "main")?.restartCount ?? 0) > 0 && isReady(now);
      const object = await pod.until("fails or runs again", (now) => now.status?.phase === "Failed" || runsAgain(now));
      check("the pod without its plugin", runsAgain(object) ? "runs again" : "fails", (it) => it.to.equal("fails"));
      await expectRefused(pod, "main", "UnexpectedAdmissionError", /no healthy devices/);
    },
  );
});
