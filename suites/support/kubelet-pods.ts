import type { Pod, TestNode } from "nodeproof";

/** This spec's pods as the kubelet has them: from any of its sources, or with "/runningpods/" from the runtime. */
export async function kubeletPods(node: TestNode, path: "/pods" | "/runningpods/" = "/pods"): Promise<Pod[]> {
  const { items } = JSON.parse(await node.get(path)) as { items: Pod[] | null };
  return (items ?? []).filter(({ metadata }) => metadata?.namespace === node.namespace);
}
