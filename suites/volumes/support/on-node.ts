import { check, eventually, expect, pods, present, type TestNode, type TestPod } from "nodeproof";
import { MEMORY } from "./sources.js";

/** The node's mount points under the kubelet's folder of this pod. */
export async function mountsOf(node: TestNode, pod: TestPod): Promise<string[]> {
  const points = (await node.readFile("/proc/mounts")).split("\n").map((line) => line.split(" ")[1] ?? "");
  expect(points, "the node's mount points").to.include("/");
  return points.filter((point) => point.includes(`/pods/${pod.uid}/`)).sort();
}

/** The kubelet's folder of a pod that has a volume in memory, wherever the kubelet's root is. */
export async function folderOf(node: TestNode, pod: TestPod): Promise<string> {
  const point = present((await mountsOf(node, pod))[0], `a mount of ${pod.name} on the node`);
  return point.slice(0, point.indexOf(pod.uid) + pod.uid.length);
}

/** Waits until a pod has no mount, and its volumes have no file. */
export function untilVolumesRemoved(node: TestNode, pod: TestPod, folder: string): Promise<void> {
  return eventually(`the volumes of ${pod.name} are removed`, async () => {
    check("the pod's mounts", (await mountsOf(node, pod)).length, (it) => it.to.equal(0));
    const files = await node.sh('find "$1/volumes" ! -type d 2>/dev/null || true', folder);
    expect(files, "the files of its volumes").to.equal("");
  });
}

export function untilFolderRemoved(node: TestNode, folder: string): Promise<void> {
  return eventually("the pod's folder is removed", async () => {
    expect(await node.sh('if [ -e "$1" ]; then ls "$1"; else echo gone; fi', folder), "what it holds").to.equal("gone");
  });
}

/** A kubelet that has mounted and unmounted a new pod's volume has also judged the volumes that it found at its start. */
export async function untilVolumesReconciled(node: TestNode): Promise<void> {
  const newcomer = await node.run(pods.idle({ name: "newcomer", volumes: { memory: MEMORY } }));
  await newcomer.delete();
  await newcomer.untilGone();
}
