import {
  capacityOf,
  eventually,
  expect,
  loggingPod,
  pods,
  present,
  requiring,
  useNode,
  type NodeObject,
} from "nodeproof";
import { SMOKE } from "../support/labels.js";
import { KiB } from "../support/units.js";

const ARCHITECTURES: Record<string, string> = { x86_64: "amd64", aarch64: "arm64" };

function platformLabels({ metadata }: NodeObject): (string | undefined)[] {
  return [metadata?.labels?.["kubernetes.io/os"], metadata?.labels?.["kubernetes.io/arch"]];
}

describe("NodeStatus", () => {
  const node = useNode({ access: "pods" });

  requiring(SMOKE).it("reports a healthy node's conditions with their reasons", async () => {
    const { status } = await node.object();

    expect(status?.conditions?.map((each) => `${each.type}=${each.status} ${each.reason}`)).to.include.members([
      "Ready=True KubeletReady",
      "MemoryPressure=False KubeletHasSufficientMemory",
      "DiskPressure=False KubeletHasNoDiskPressure",
      "PIDPressure=False KubeletHasSufficientPID",
    ]);
  });

  it("reports the kubelet's own version, port and limit of pods", async () => {
    const [{ status }, config] = [await node.object(), await node.configz()];
    const [build] = (await node.metrics()).samples("kubernetes_build_info");
    const perCore = Number(config.podsPerCore ?? 0) * (await capacityOf(node, "cpu"));

    expect(status?.nodeInfo?.kubeletVersion).to.equal(
      present(build?.labels.git_version ?? build?.labels.gitVersion, "its version"),
    );
    expect(status?.daemonEndpoints?.kubeletEndpoint?.Port).to.equal(config.port);
    expect(await capacityOf(node, "pods")).to.equal(Math.min(Number(config.maxPods), perCore || Infinity));
  });

  it("reports the kernel, memory, address and runtime that a pod finds", async () => {
    const script =
      "uname -r; uname -m; cat /proc/sys/kernel/random/boot_id; awk '/^MemTotal/ { print $2 }' /proc/meminfo";
    const pod = await node.submit(loggingPod(script));
    const { hostIP } = present((await pod.untilPhase("Succeeded")).status, "its status");
    const [kernelVersion, machine = "", bootID, memory] = (await pod.logs()).split("\n");
    const own = await node.object();
    const architecture = ARCHITECTURES[machine] ?? machine;
    const [runtime] = present((await pod.containerStatus()).containerID, "its container's id").split("://");

    expect(own.status?.nodeInfo).to.include({ kernelVersion, bootID, architecture, operatingSystem: "linux" });
    expect(own.status?.nodeInfo?.containerRuntimeVersion).to.match(new RegExp(`^${runtime}://.`));
    expect(platformLabels(own), "its labels").to.deep.equal(["linux", architecture]);
    expect(await capacityOf(node, "memory"), "its memory").to.equal(Number(memory) * KiB);
    expect(own.status?.addresses?.map(({ address }) => address)).to.include(hostIP);
  });

  for (const [when, versions, restarts] of [
    ["when the kubelet restarts", ">=1.18", true],
    ["while the kubelet runs", ">=1.23", false],
  ] as const) {
    requiring({ access: "exclusive", versions, labels: restarts ? ["Disruptive"] : [] }).it(
      `restores its OS and architecture labels ${when}`,
      async () => {
        const [os, arch] = platformLabels(await node.object()).map((label) => present(label, "the label"));
        const label = (labels: object): Promise<unknown> => node.patch({ metadata: { labels } });
        node.defer(() => label({ "kubernetes.io/os": os, "kubernetes.io/arch": arch }));
        if (restarts) await node.kubelet.stop();
        await label({ "kubernetes.io/os": "plan9", "kubernetes.io/arch": null });
        if (restarts) await node.kubelet.start();

        await eventually("the labels are back", async () =>
          expect(platformLabels(await node.object())).to.deep.equal([os, arch]),
        );
      },
    );
  }

  requiring({ access: "exclusive", versions: ">=1.19" }).it(
    "lists the node's images, largest first, up to nodeStatusMaxImages",
    async () => {
      const untilListed = (
        what: string,
        holds: (images: { names?: string[]; sizeBytes?: number }[]) => unknown,
      ): Promise<number[]> =>
        eventually(what, async () => {
          const images = (await node.object()).status?.images ?? [];
          holds(images);
          return images.map(({ sizeBytes = 0 }) => sizeBytes);
        });
      await node.kubelet.reconfigure({ kubelet: { nodeStatusMaxImages: -1 } });
      const sizes = await untilListed("it lists the workload's image and another", (images) => {
        expect(images.flatMap(({ names = [] }) => names)).to.include(pods.image);
        expect(images).to.have.lengthOf.above(1);
      });
      expect(sizes).to.deep.equal(sizes.toSorted((a, b) => b - a));
      await node.kubelet.reconfigure({ kubelet: { nodeStatusMaxImages: 1 } });

      expect(await untilListed("it lists one", (images) => expect(images).to.have.lengthOf(1))).to.deep.equal([
        sizes[0],
      ]);
    },
  );
});
