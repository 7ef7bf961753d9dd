import type { V1DaemonSet, V1Deployment } from "@kubernetes/client-node";
import { HostError } from "../../base/errors.js";
import { poll } from "../../base/poll.js";
import type { KubeApi } from "../../kube/api.js";
import type { Pod } from "../../kube/objects.js";

const SETTLE_SECONDS = 180;
/** Where kind and kubeadm put the cluster's own pods. */
const NAMESPACES = ["kube-system", "local-path-storage"];
const CRITICAL = "system-node-critical";

async function listAddOns<T>(api: KubeApi, group: string, resource: string): Promise<T[]> {
  const lists = NAMESPACES.map((namespace) => api.list<T>(`${group}/namespaces/${namespace}/${resource}`));
  return (await Promise.all(lists)).flat();
}

function pathOf(resource: string, { metadata }: V1Deployment | V1DaemonSet): string {
  return `/apis/apps/v1/namespaces/${metadata?.namespace}/${resource}/${metadata?.name}`;
}

/** On a worker their pods would hold requests that specs need, and be evicted in place of a spec's own. */
async function moveDeployments(api: KubeApi, nodeName: string): Promise<void> {
  for (const deployment of await listAddOns<V1Deployment>(api, "/apis/apps/v1", "deployments")) {
    if (deployment.spec?.template.spec?.nodeName === nodeName) continue;
    await api.patch(pathOf("deployments", deployment), {
      spec: {
        strategy: { type: "Recreate", rollingUpdate: null },
        template: { spec: { nodeName, terminationGracePeriodSeconds: 1 } },
      },
    });
  }
}

/** Pressure would evict a pod that is not critical, and it would come back in the middle of a later spec. */
async function protectDaemonSets(api: KubeApi): Promise<void> {
  for (const daemonSet of await listAddOns<V1DaemonSet>(api, "/apis/apps/v1", "daemonsets")) {
    if (daemonSet.spec?.template.spec?.priorityClassName === CRITICAL) continue;
    await api.patch(pathOf("daemonsets", daemonSet), {
      spec: {
        updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: "100%" } },
        template: { spec: { priorityClassName: CRITICAL, terminationGracePeriodSeconds: 1 } },
      },
    });
  }
}

/** Specs count the pods that start and end, so the cluster's own must be done with both. */
async function assertSettled(api: KubeApi, workers: string[]): Promise<void> {
  for (const { metadata, status } of await listAddOns<V1DaemonSet>(api, "/apis/apps/v1", "daemonsets")) {
    const isSeen = status?.observedGeneration === metadata?.generation;
    if (!isSeen || (status?.updatedNumberScheduled ?? 0) < (status?.desiredNumberScheduled ?? 0))
      throw new HostError(`the DaemonSet ${metadata?.name} has not replaced its pods`);
  }
  for (const { metadata, spec, status } of await listAddOns<Pod>(api, "/api/v1", "pods")) {
    if (!workers.includes(spec?.nodeName ?? "")) continue;
    const pod = `the cluster's own pod ${metadata?.name} on ${spec?.nodeName}`;
    if (metadata?.deletionTimestamp || metadata?.ownerReferences?.[0]?.kind === "ReplicaSet")
      throw new HostError(`${pod} has not gone`);
    const containers = status?.containerStatuses ?? [];
    if (status?.phase === "Pending") {
      const waiting = containers.map(({ state }) => state?.waiting).find(Boolean);
      throw new HostError(`${pod} has not started: ${waiting?.message ?? waiting?.reason ?? "it is Pending"}`);
    }
  }
}

/** Gets the pods that an image brings out of the specs' way, whatever they are called. */
export async function settleAddOns(api: KubeApi, nodes: { controlPlane: string; workers: string[] }): Promise<void> {
  await moveDeployments(api, nodes.controlPlane);
  await protectDaemonSets(api);
  await poll(() => assertSettled(api, nodes.workers), {
    patience: SETTLE_SECONDS,
    signal: api.signal,
  });
}
