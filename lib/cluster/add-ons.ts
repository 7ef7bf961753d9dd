import { HostError } from "../base/errors.js";
import { poll } from "../base/poll.js";
import type { KubeApi } from "../kubelet/api.js";
import type { Pod } from "../kubelet/objects.js";

const MOVE_SECONDS = 120;

/** The Deployments of kind's official images. Both tolerate a control plane, and land on whichever node is Ready first. */
const ADD_ONS = [
  { namespace: "kube-system", name: "coredns", selector: "k8s-app=kube-dns" },
  { namespace: "local-path-storage", name: "local-path-provisioner", selector: "app=local-path-provisioner" },
];

/** On a worker these pods would hold requests that specs need, and be evicted in place of a spec's own. */
export async function moveAddOnsTo(controlPlane: string, api: KubeApi, timeoutScale: number): Promise<void> {
  for (const { namespace, name, selector } of ADD_ONS) {
    const strays = async (): Promise<Pod[]> => {
      const pods = await api.list<Pod>(`/api/v1/namespaces/${namespace}/pods?labelSelector=${selector}`);
      return pods.filter(({ spec }) => spec?.nodeName !== controlPlane);
    };
    const deployment = `/apis/apps/v1/namespaces/${namespace}/deployments/${name}`;
    if ((await strays()).length === 0 || !(await api.find(deployment))) continue;
    await api.patch(deployment, {
      spec: {
        strategy: { type: "Recreate", rollingUpdate: null },
        template: { spec: { nodeName: controlPlane, terminationGracePeriodSeconds: 1 } },
      },
    });
    const assertMoved = async (): Promise<void> => {
      const [stray] = await strays();
      if (stray) throw new HostError(`the pod ${stray.metadata?.name} has not moved to the control plane`);
    };
    await poll(assertMoved, { timeoutMs: MOVE_SECONDS * timeoutScale * 1000, signal: api.signal });
  }
}
