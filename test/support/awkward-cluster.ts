// Makes a platform team's cluster as awkward as real ones are, with a kubelet that stays healthy.
import { expect } from "chai";
import { sharedController } from "../../lib/base/abort.js";
import { poll } from "../../lib/base/poll.js";
import type { KubeApi } from "../../lib/kube/api.js";
import { createPod } from "../../lib/kube/create-pod.js";
import type { NodeObject, Pod, StoredObject } from "../../lib/kube/objects.js";
import type { KubeletSettings } from "../../lib/kubelet/settings.js";
import { parseQuantity } from "../../lib/parse/quantity.js";
import { preparePod } from "../../lib/sdk/handles/prepare-pod.js";
import { pods } from "../../lib/sdk/workloads/pods.js";
import type { TheirCluster } from "./existing-cluster.js";

const POLICIES = "/apis/admissionregistration.k8s.io/v1beta1";

export const AWKWARD_KUBELET = {
  flags: ["--root-dir=/var/lib/elsewhere"],
  kubelet: {
    cpuCFSQuota: false,
    cpuManagerPolicy: "static",
    kubeReserved: { cpu: "100m" },
    volumeStatsAggPeriod: "5s",
  },
} satisfies KubeletSettings;

const LIMIT_RANGE = {
  metadata: { name: "defaults" },
  spec: {
    limits: [
      { type: "Container", default: { cpu: "500m", memory: "256Mi" }, defaultRequest: { cpu: "5m", memory: "4Mi" } },
    ],
  },
};
const QUOTA = {
  metadata: { name: "share" },
  spec: { hard: { pods: "20", configmaps: "30", secrets: "30", services: "10", "requests.cpu": "1000" } },
};

/** Does what a policy engine does: gives each new namespace a LimitRange and a quota, a moment after its creation. */
export function furnishNamespaces(api: KubeApi): { stop: () => void } {
  const stopped = sharedController();
  const furnish = async (): Promise<void> => {
    const seen = new Set<string>();
    for await (const { object } of api.changes<StoredObject>("/api/v1/namespaces", "", undefined, stopped.signal)) {
      const { name } = object.metadata;
      if (!name.startsWith("nodeproof-") || seen.has(name)) continue;
      seen.add(name);
      // The namespace of a spec that is skipped at once may be gone.
      api
        .create(`/api/v1/namespaces/${name}/limitranges`, LIMIT_RANGE)
        .then(() => api.create(`/api/v1/namespaces/${name}/resourcequotas`, QUOTA))
        .catch(() => undefined);
    }
  };
  furnish().catch((error: unknown) => stopped.signal.aborted || console.error(error));
  return { stop: () => stopped.abort() };
}

/** It comes first among the app containers, in a pod's spec and by its name in the status. */
const PROXY = `Object.spec.containers{
  name: "a-proxy", image: "${pods.image}", imagePullPolicy: "Never",
  command: ["sh", "-c", "trap exit TERM; sleep 100000 & wait"],
  securityContext: Object.spec.containers.securityContext{
    runAsUser: 1337, runAsNonRoot: true, allowPrivilegeEscalation: false,
    seccompProfile: Object.spec.containers.securityContext.seccompProfile{type: "RuntimeDefault"},
    capabilities: Object.spec.containers.securityContext.capabilities{drop: ["ALL"]}
  }
}`;

/** Has admission inject a container into the pods of the namespaces that match, whatever they ask for. */
export async function injectInto({ api, worker }: TheirCluster, namespaces: RegExp): Promise<void> {
  const metadata = { name: "mesh" };
  const version = { apiVersion: "admissionregistration.k8s.io/v1beta1" };
  // Each change of the pattern has a namespace of its own, in which it can be seen to be in force.
  const witness = `mesh-${Date.now()}`;
  const isChosen = `request.namespace == "${witness}" || request.namespace.matches(${JSON.stringify(namespaces.source)})`;
  const spec = {
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    },
    matchConditions: [{ name: "chosen", expression: isChosen }],
    reinvocationPolicy: "Never",
    mutations: [
      {
        patchType: "JSONPatch",
        jsonPatch: { expression: `[JSONPatch{op: "add", path: "/spec/containers/0", value: ${PROXY}}]` },
      },
    ],
  };
  const policy = { ...version, kind: "MutatingAdmissionPolicy", metadata, spec };
  const binding = { ...version, kind: "MutatingAdmissionPolicyBinding", metadata, spec: { policyName: "mesh" } };
  await api.patch(`${POLICIES}/mutatingadmissionpolicies/mesh`, policy, "apply");
  await api.patch(`${POLICIES}/mutatingadmissionpolicybindings/mesh`, binding, "apply");
  await api.create("/api/v1/namespaces", { metadata: { name: witness } });
  const manifest = preparePod(pods.idle(), { node: worker.name, access: "pods" });
  const isInjected = async () => {
    const { spec } = await api.create<Pod>(`/api/v1/namespaces/${witness}/pods?dryRun=All`, manifest);
    expect(spec?.containers.map(({ name }) => name)).to.eql(["a-proxy", "main"]);
  };
  await poll(isInjected, { patience: 60 });
}

/** Runs somebody else's pod, which requests all of the worker's CPU and memory but this much. */
export async function fillUpTo({ api, worker }: TheirCluster, free: { cpu: string; memory: string }): Promise<void> {
  const { status } = await api.get<NodeObject>(`/api/v1/nodes/${worker.name}`);
  const rest = (name: keyof typeof free) => parseQuantity(status!.allocatable![name]!) - parseQuantity(free[name]);
  const requests = { cpu: rest("cpu").toFixed(2), memory: rest("memory").toFixed(0) };
  const manifest = preparePod(pods.idle({ name: "ballast", requests }), { node: worker.name, access: "pods" });
  const path = `/api/v1/namespaces/default/pods/${(await createPod(api, "default", manifest)).metadata?.name}`;
  await poll(async () => expect((await api.get<Pod>(path)).status?.phase).to.equal("Running"), { patience: 120 });
}
