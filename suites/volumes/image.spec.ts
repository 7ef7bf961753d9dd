import {
  eventually,
  expect,
  expectIncrease,
  pods,
  requiring,
  restartContainer,
  useNode,
  type Pod,
  type TestPod,
} from "nodeproof";
import { checkSeen, inspect, readingScript, readingsOf } from "../support/inspect.js";
import { RUNTIME } from "../support/labels.js";
import { READ_ONLY, tryWriting } from "./support/files.js";

const MARKER = { marker: "cat /content/marker" };

function mounting(reference: string, pullPolicy: string, spec: Partial<Pod["spec"]> = {}): Pod {
  return pods.idle({ first: readingScript(MARKER), volumes: { content: { image: { reference, pullPolicy } } }, spec });
}

async function markerOf(pod: TestPod): Promise<string | undefined> {
  return (await readingsOf(pod)).marker;
}

function untilWaiting(pod: TestPod, reasons: string[]): Promise<unknown> {
  return eventually(`${pod.name} waits for its volume's image`, async () =>
    expect((await pod.containerStatus()).state?.waiting?.reason, "its reason").to.be.oneOf(reasons),
  );
}

describe("Volumes", () => {
  describe("from an image", () => {
    const node = useNode({
      versions: ">=1.31",
      gates: ["ImageVolume"],
      ...RUNTIME,
      needs: { registry: true, features: { imageVolumes: true } },
    });

    it("show its files, read-only, to each container that mounts them", async () => {
      const { reference } = await (await node.startRegistry()).push("content:1", "packed");
      const commands = { ...MARKER, writing: tryWriting("/content/new") };
      const volumes = { content: { image: { reference } } };
      const { seen } = await inspect(node, commands, { kinds: ["init", "main"], volumes });

      checkSeen(seen, { marker: "packed", writing: `/content/new: ${READ_ONLY}` });
    });

    requiring({ versions: ">=1.33" }).it("are counted when they are mounted", async () => {
      const { reference } = await (await node.startRegistry()).push("content:1");
      const mounted = { scrape: () => node.metrics(), metric: "kubelet_image_volume_mounted_succeed_total", by: 1 };

      await expectIncrease(mounted, () => node.run(mounting(reference, "IfNotPresent")));
    });

    it("follow a moved tag in a new pod under Always, and not under IfNotPresent or Never", async () => {
      const registry = await node.startRegistry();
      const { reference } = await registry.push("content:1", "first");
      const earlier = await node.submit(mounting(reference, "IfNotPresent"));
      expect(await markerOf(earlier), "the marker at first").to.equal("first");
      await registry.push("content:1", "second");

      for (const [policy, marker] of Object.entries({ IfNotPresent: "first", Never: "first", Always: "second" }))
        expect(await markerOf(await node.submit(mounting(reference, policy))), `the marker under ${policy}`).to.equal(
          marker,
        );
      expect(await earlier.sh(MARKER.marker), "the marker in the pod that ran on").to.equal("first");
    });

    it("keep a container from starting until the image can be pulled, and for good under Never", async () => {
      const registry = await node.startRegistry();
      const never = await node.submit(mounting((await registry.push("unpulled:1")).reference, "Never"));
      const late = await node.submit(mounting(registry.reference("late:1"), "IfNotPresent"));
      await untilWaiting(late, ["ErrImagePull", "ImagePullBackOff"]);
      await registry.push("late:1", "arrived");
      await late.resync();

      await late.untilRunning();
      expect(await markerOf(late)).to.equal("arrived");
      await untilWaiting(never, ["ErrImageNeverPull"]);
    });

    it("are pulled with the pod's imagePullSecrets", async () => {
      const registry = await node.startRegistry({ authentication: true });
      const { reference } = await registry.push("private:1", "private");
      await untilWaiting(await node.submit(mounting(reference, "Always")), ["ErrImagePull", "ImagePullBackOff"]);
      await node.create(`/api/v1/namespaces/${node.namespace}/secrets`, {
        metadata: { name: "login" },
        type: "kubernetes.io/dockerconfigjson",
        stringData: { ".dockerconfigjson": JSON.stringify({ auths: { [registry.host]: registry.credentials } }) },
      });
      const pod = await node.submit(mounting(reference, "Always", { imagePullSecrets: [{ name: "login" }] }));

      expect(await markerOf(pod)).to.equal("private");
    });

    it("are mounted again in a container that restarts after the kubelet has, with the registry gone", async () => {
      const registry = await node.startRegistry();
      const { reference } = await registry.push("content:1", "kept");
      const pod = await node.run(mounting(reference, "IfNotPresent", { restartPolicy: "Always" }));
      await registry.pause();
      await node.kubelet.restart();
      await restartContainer(pod);

      expect(await markerOf(pod)).to.equal("kept");
    });
  });
});
