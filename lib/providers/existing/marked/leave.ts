import type { KubeApi } from "../../../kube/api.js";
import type { NodeObject, Pod, StoredObject } from "../../../kube/objects.js";
import type { MarkedPod } from "../../../model/marked-pods.js";
import type { Workload } from "../../../model/workload.js";
import { asUser, ownStatus, podOf, runHelperPod, unprivileged } from "../helper-pods.js";
import { addPullSecret, createNamespace, MARKED_PREFIX, type RunIdentity } from "../namespaces.js";
import { CONTAINER, RECORD, recordPath, stateOf } from "./record.js";

/** The liveness probe restarts it if its volume loses the file. */
const SCRIPT = "trap 'exit 0' TERM; touch /data/mark; sleep 2147483647 & wait";
const SMALL = { cpu: "10m", memory: "16Mi" };

/** They must not hold up the very upgrade that they are to witness. */
const MAY_BE_EVICTED = {
  "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
  "karpenter.sh/do-not-disrupt": "false",
};

interface Home {
  record: StoredObject;
  user: number | undefined;
}

/** As a Deployment's pod, and as a Job's. */
function manifestsOf(node: string, workload: Workload, seconds: number, { record }: Home): Pod[] {
  const container = { ...unprivileged(SCRIPT), name: CONTAINER, volumeMounts: [{ name: "data", mountPath: "/data" }] };
  const spec = { ...asUser(workload), activeDeadlineSeconds: seconds, volumes: [{ name: "data", emptyDir: {} }] };
  const livenessProbe = { exec: { command: ["test", "-e", "/data/mark"] }, periodSeconds: 60, timeoutSeconds: 30 };
  // `kubectl drain` refuses a pod that has no controller.
  const owner = { apiVersion: "v1", kind: "ConfigMap", name: RECORD, uid: record.metadata.uid ?? "", controller: true };
  return [
    podOf(
      "service",
      node,
      workload,
      { ...container, livenessProbe, resources: { requests: SMALL } },
      { ...spec, restartPolicy: "Always" },
    ),
    podOf("job", node, workload, container, spec),
  ].map(({ metadata, ...pod }) => ({
    ...pod,
    metadata: { ...metadata, annotations: { ...metadata?.annotations, ...MAY_BE_EVICTED }, ownerReferences: [owner] },
  }));
}

/** The pods that one run leaves. Their namespace is not among those that the run removes. */
export class MarkedPods {
  readonly namespace: string;
  readonly left: MarkedPod[] = [];
  private readonly api: KubeApi;
  private readonly run: RunIdentity;
  private readonly seconds: number;
  private home: Promise<Home> | undefined;

  constructor(api: KubeApi, run: RunIdentity, seconds: number) {
    this.namespace = run.name.replace("nodeproof-", MARKED_PREFIX);
    this.api = api;
    this.run = { ...run, name: this.namespace };
    this.seconds = seconds;
  }

  get mayExist(): boolean {
    return this.home !== undefined;
  }

  /** Starts them, and records in the cluster what they and their node are now. */
  async leaveOn(node: string, workload: Workload): Promise<void> {
    const { api, namespace, seconds } = this;
    const home = await (this.home ??= this.createHome());
    const manifests = manifestsOf(node, { ...workload, user: home.user }, seconds, home);
    const pods = await Promise.all(manifests.map((manifest) => runHelperPod(api, namespace, manifest, "Running")));
    const before = stateOf(await api.get<NodeObject>(`/api/v1/nodes/${node}`));
    const marked = pods.map((pod): MarkedPod => {
      const { name = "", uid = "" } = pod.metadata ?? {};
      const until = new Date(Date.parse(pod.status?.startTime ?? "") + seconds * 1000).toISOString();
      return { namespace, name, uid, containerId: ownStatus(pod, CONTAINER)?.containerID ?? "", until, node, before };
    });
    const data = Object.fromEntries(marked.map((pod) => [pod.name, JSON.stringify(pod)]));
    await api.patch(recordPath(namespace), { data });
    this.left.push(...marked);
  }

  private async createHome(): Promise<Home> {
    const { api, run, namespace } = this;
    const { user } = await createNamespace(api, run, namespace, { isPrivileged: false });
    await addPullSecret(api, run, namespace);
    const record = await api.create<StoredObject>(`/api/v1/namespaces/${namespace}/configmaps`, {
      metadata: { name: RECORD },
    });
    return { record, user };
  }
}
