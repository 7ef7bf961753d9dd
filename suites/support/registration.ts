import { eventually, present, type KubeletSettings, type NodeObject, type TestNode } from "nodeproof";

export function findNode(node: TestNode): Promise<NodeObject | undefined> {
  return node.api.find<NodeObject>(`/api/v1/nodes/${node.name}`);
}

/** Deletes the Node and starts a kubelet with these settings. It is not awaited through the API server. */
export async function startUnregistered(node: TestNode, settings: KubeletSettings): Promise<void> {
  await node.kubelet.stop();
  await node.unregister();
  await node.kubelet.reconfigure(settings, { reachable: false });
}

export function untilReady(node: TestNode): Promise<NodeObject> {
  return eventually("there is a Node, and it is Ready", async () => {
    const object = present(await findNode(node), "the Node");
    const isReady = object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
    return present(isReady ? object : undefined, "its readiness");
  });
}

/** A Node's taints as kubectl writes them, without those that follow its conditions. */
export function taintsOf({ spec }: NodeObject): string[] {
  return (spec?.taints ?? [])
    .filter(({ key }) => !key.startsWith("node.kubernetes.io/"))
    .map(({ key, value, effect }) => `${key}=${value}:${effect}`);
}
