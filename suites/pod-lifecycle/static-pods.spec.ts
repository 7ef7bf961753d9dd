import {
  eventually,
  expect,
  pods,
  requiring,
  restartingPod,
  uniqueName,
  untilContainersWith,
  useNode,
  writeStaticPod,
  type Pod,
} from "nodeproof";

function containerOf({ status }: Pod): string | undefined {
  return status?.containerStatuses?.[0]?.containerID;
}

describe("PodLifecycle", () => {
  // Mirror pods are made and mended when the kubelet syncs a pod, which by default is once a minute.
  const node = useNode({ kubelet: { syncFrequency: "3s" } });

  const marked = (marker: string): Pod => pods.idle({ first: `# ${marker}`, spec: { restartPolicy: "Always" } });

  it("runs a static pod and mirrors it, owned by the node", async () => {
    const { metadata } = await (await writeStaticPod(node, restartingPod())).untilMirrored();

    expect(metadata?.annotations).to.include({ "kubernetes.io/config.source": "file" });
    expect(metadata?.ownerReferences?.map(({ kind, name }) => `${kind} ${name}`)).to.deep.equal([`Node ${node.name}`]);
  });

  requiring({ labels: ["NodeConformance"] }).it(
    "recreates a deleted mirror pod without restarting the static pod",
    async () => {
      const { path, untilMirrored } = await writeStaticPod(node, restartingPod());
      const before = await untilMirrored();
      await node.api.delete(path, 0);
      const after = await untilMirrored(({ metadata }) => expect(metadata?.uid).to.not.equal(before.metadata?.uid));

      expect(containerOf(after), "its container").to.equal(containerOf(before));
    },
  );

  requiring({ labels: ["NodeConformance"] }).it("replaces a static pod when its file changes", async () => {
    const [old, next] = [uniqueName("old"), uniqueName("next")];
    const { write, untilMirrored } = await writeStaticPod(node, marked(old));
    await untilMirrored();
    await untilContainersWith(node, old, 1);
    await write(marked(next));

    await untilMirrored(({ spec }) => expect(spec?.containers[0]?.command?.join()).to.include(next));
    await untilContainersWith(node, next, 1);
    await untilContainersWith(node, old, 0);
  });

  it("stops a static pod and removes its mirror when its file is removed", async () => {
    const marker = uniqueName("static");
    const { path, remove, untilMirrored } = await writeStaticPod(node, marked(marker));
    await untilMirrored();
    await untilContainersWith(node, marker, 1);
    await remove();

    await untilContainersWith(node, marker, 0);
    await eventually("the mirror is gone", async () =>
      expect((await node.api.find<Pod>(path))?.status?.phase).to.equal(undefined),
    );
  });

  requiring({ labels: ["NodeConformance"] }).it(
    "runs a static pod again whose file is removed and put back",
    async () => {
      const marker = uniqueName("static");
      const { write, remove, untilMirrored } = await writeStaticPod(node, marked(marker));
      const before = await untilMirrored();
      await untilContainersWith(node, marker, 1);
      await remove();
      await untilContainersWith(node, marker, 0);
      await write(marked(marker));

      await untilMirrored((mirror) => expect(containerOf(mirror)).to.not.equal(containerOf(before)));
      await untilContainersWith(node, marker, 1);
    },
  );
});
