// Puts a Node object back as it was before a spec changed or deleted it.
import { CONFLICT, ignoring } from "../kube/api-error.js";
import type { KubeApi } from "../kube/api.js";
import type { NodeObject } from "../kube/objects.js";
import { FORMER_NODE } from "./memory.js";
import type { NodeShell } from "./node-shell.js";

const NODES = "/api/v1/nodes";

/** The control plane sets and removes these by the Node's conditions. */
function followsCondition({ key }: { key: string }): boolean {
  return key.startsWith("node.kubernetes.io/");
}

/** Only the first call before a restoration counts. */
export async function rememberNode(shell: NodeShell, api: KubeApi): Promise<void> {
  if ((await shell.exec(["test", "-e", FORMER_NODE])).exitCode === 0) return;
  const { metadata: { name, uid, labels, annotations } = {}, spec = {} } = await api.get<NodeObject>(
    `${NODES}/${shell.name}`,
  );
  const taints = spec.taints?.filter((taint) => !followsCondition(taint));
  const former = { metadata: { name, uid, labels, annotations }, spec: { ...spec, taints } };
  await shell.writeFile(FORMER_NODE, JSON.stringify(former));
}

/** Also deletes what the Node owns, which the garbage collector would otherwise take from under the next kubelet. */
export async function deleteNode(api: KubeApi, name: string): Promise<void> {
  await api.delete(`${NODES}/${name}`);
  await api.delete(`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`);
  await api.delete(`/apis/storage.k8s.io/v1/csinodes/${name}`);
}

/** Makes the Node anew, since its provider's id and its pods' range cannot be changed. The kubelet must be stopped. */
export async function replaceNode(api: KubeApi, { metadata, spec }: NodeObject): Promise<void> {
  await deleteNode(api, metadata?.name ?? "");
  await api.create(NODES, { metadata: { ...metadata, uid: undefined }, spec }).catch(ignoring(CONFLICT));
}

/** The merge patch that gives a Node its former labels, annotations, taints and schedulability. */
export function patchBack(now: NodeObject, former: NodeObject): object {
  const back = (field: "labels" | "annotations"): object => ({
    ...Object.fromEntries(Object.keys(now.metadata?.[field] ?? {}).map((key) => [key, null])),
    ...former.metadata?.[field],
  });
  const taints = [...(now.spec?.taints?.filter(followsCondition) ?? []), ...(former.spec?.taints ?? [])];
  return {
    metadata: { labels: back("labels"), annotations: back("annotations") },
    spec: { taints, unschedulable: former.spec?.unschedulable ?? null },
  };
}
