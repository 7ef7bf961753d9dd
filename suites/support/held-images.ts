import { eventually, expect, pods, uniqueName, type Pod, type TestNode } from "nodeproof";

/** The images of specs' registries, which nothing needs afterwards. */
const DISPOSABLE = /^images-\w+\.nodeproof\.test\//;

/** The names of the images in the node's runtime, by digest. */
async function imagesOn(node: TestNode): Promise<Map<string, string[]>> {
  const images = new Map<string, string[]>();
  for (const line of (await node.sh("ctr --namespace k8s.io images list")).split("\n").slice(1)) {
    const [name = "", , digest = ""] = line.split(/\s+/);
    if (!name.includes("sha256:")) images.set(digest, [...(images.get(digest) ?? []), name]);
  }
  return images;
}

export async function imageNames(node: TestNode): Promise<string[]> {
  return [...(await imagesOn(node)).values()].flat();
}

export interface HeldImages {
  /** The workload's image, which a running container uses, and the others, which a dead one uses. */
  names: string[];
  /** Restarts the kubelet with these fields, and with the images still held. */
  reconfigure: (kubelet: Record<string, unknown>) => Promise<void>;
}

/**
 * Keeps the node's own images in use, since it could not pull them again. They are held by a static pod, which is never
 * evicted. Its file is one of the kubelet's settings, so that it goes only together with the settings that collect images.
 */
export async function holdImages(node: TestNode): Promise<HeldImages> {
  const names = [...(await imagesOn(node)).values()].flatMap(([name]) => (name && !DISPOSABLE.test(name) ? name : []));
  const metadata = { name: uniqueName("image-holder"), namespace: "kube-system" };
  // A container that cannot start uses its image all the same, whatever that holds.
  const holders = names.map((image, index) => pods.container(`holder-${index}`, { image, command: ["/absent"] }));
  const manifest = { ...pods.idle({ spec: { containers: [pods.container("main"), ...holders] } }), metadata };
  const files = { [`${String((await node.configz()).staticPodPath)}/${metadata.name}.json`]: JSON.stringify(manifest) };
  const containers = async (): Promise<number> => {
    const filter = `labels."io.kubernetes.pod.name"==${metadata.name}-${node.name},labels."io.cri-containerd.kind"==container`;
    return Number(await node.sh('ctr --namespace k8s.io containers list --quiet "$1" | wc -l', filter));
  };
  const mirror = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}-${node.name}`;

  node.defer(async () => {
    await node.kubelet.reconfigure({});
    await node.api.delete(mirror, 0);
    await eventually("the holder of the images has stopped", async () => {
      const { items } = JSON.parse(await node.get("/runningpods/")) as { items: Pod[] | null };
      expect(items?.map((pod) => pod.metadata?.name) ?? []).to.not.include(`${metadata.name}-${node.name}`);
    });
  });
  await node.kubelet.reconfigure({ files });
  const isHeld = async (): Promise<unknown> => expect(await containers(), "containers").to.be.above(holders.length);
  await eventually("a container uses each image", isHeld);
  return { names, reconfigure: (kubelet) => node.kubelet.reconfigure({ files, kubelet }) };
}
