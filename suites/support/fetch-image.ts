import type { Registry, TestNode } from "nodeproof";

/** Has the runtime fetch an image from a spec's registry, without the kubelet and without a pod. */
export async function fetchImage(node: TestNode, registry: Registry, reference: string): Promise<void> {
  const hosts = registry.mirrorFile.path.split("/").slice(0, -2).join("/");
  await node.sh('ctr --namespace k8s.io content fetch --hosts-dir "$1" "$2" >/dev/null', hosts, reference);
}
