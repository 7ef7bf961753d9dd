import { eventually, expect, type TestNode } from "nodeproof";
import type { JournaledPod } from "./journal/index.js";

/** Like `tell`, but with neither the kubelet nor the runtime. It waits until the container has exited. */
export async function endFromNode(node: TestNode, { pod }: JournaledPod, name: string): Promise<void> {
  const journal = `/var/lib/kubelet/pods/${pod.uid}/volumes/kubernetes.io~empty-dir/journal/log`;
  await node.sh('echo "$(date +%s.%6N) $1 is told to go on" >>"$2"', name, journal);
  await eventually(`${name} has exited`, async () => expect(await node.readFile(journal)).to.include(`${name} exits`));
}
