// A kept kind cluster, set up as a platform team's: a restricted default, a tainted node, a bystander and a least role.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { parse } from "yaml";
import { sharedController } from "../../lib/base/abort.js";
import type { KindNodeAccess } from "../../lib/providers/kind/node/node-container.js";
import { poll } from "../../lib/base/poll.js";
import type { KubeApi } from "../../lib/kube/api.js";
import type { Pod } from "../../lib/kube/objects.js";
import type { KubeletSettings } from "../../lib/kubelet/settings.js";
import { KindAccess } from "../../lib/providers/kind/access.js";
import { preparePod } from "../../lib/sdk/handles/prepare-pod.js";
import { pods } from "../../lib/sdk/workloads/pods.js";
import { AUDIT_LOG, AUDIT_POLICY, shippedRules, type Rule } from "./cluster-role.js";
import type { Sandbox } from "./sandbox.js";
import { temporaryFolder } from "./temporary.js";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const ADMISSION = {
  apiVersion: "apiserver.config.k8s.io/v1",
  kind: "AdmissionConfiguration",
  plugins: [
    {
      name: "PodSecurity",
      configuration: {
        apiVersion: "pod-security.admission.config.k8s.io/v1",
        kind: "PodSecurityConfiguration",
        defaults: { enforce: "restricted" },
        exemptions: { namespaces: ["kube-system"] },
      },
    },
  ],
};

export interface TheirCluster {
  name: string;
  api: KubeApi;
  worker: KindNodeAccess;
  controlPlane: KindNodeAccess;
  /** Its contexts are a dead one, "least", its copy "revocable", and "no-exec", which lacks pods/exec. */
  kubeconfig: string;
  /** What nodeproof must leave as it is. */
  state: () => Promise<{ kubelets: string[] }>;
}

function kindConfig(folder: string): string {
  writeFileSync(join(folder, "admission.yaml"), JSON.stringify(ADMISSION));
  writeFileSync(join(folder, "audit.yaml"), JSON.stringify(AUDIT_POLICY));
  const [path, logs] = ["/etc/admission", dirname(AUDIT_LOG)];
  const apiServer = {
    extraArgs: {
      "admission-control-config-file": `${path}/admission.yaml`,
      "audit-policy-file": `${path}/audit.yaml`,
      "audit-log-path": AUDIT_LOG,
      "audit-log-maxsize": "2000",
      "feature-gates": "MutatingAdmissionPolicy=true",
      "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
    },
    extraVolumes: [
      { name: "admission", hostPath: path, mountPath: path },
      { name: "audit", hostPath: logs, mountPath: logs, pathType: "DirectoryOrCreate" },
    ],
  };
  const config = {
    kind: "Cluster",
    apiVersion: "kind.x-k8s.io/v1alpha4",
    kubeadmConfigPatches: [JSON.stringify({ kind: "ClusterConfiguration", apiServer })],
    nodes: [{ role: "control-plane", extraMounts: [{ hostPath: folder, containerPath: path }] }, { role: "worker" }],
  };
  writeFileSync(join(folder, "kind.yaml"), JSON.stringify(config));
  return join(folder, "kind.yaml");
}

async function tokenWith(api: KubeApi, name: string, rules: Rule[]): Promise<string> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await api.create(accounts, { metadata: { name } });
  await api.create(`${RBAC}/clusterroles`, { metadata: { name }, rules });
  await api.create(`${RBAC}/clusterrolebindings`, {
    metadata: { name },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: "default" }],
  });
  const request = { spec: { expirationSeconds: 4 * 3600 } };
  return (await api.create<{ status: { token: string } }>(`${accounts}/${name}/token`, request)).status.token;
}

/** The settings are those of the worker's kubelet. */
export async function keepTheirCluster(sandbox: Sandbox, settings?: KubeletSettings): Promise<TheirCluster> {
  const folder = temporaryFolder();
  const args = [
    "--grep",
    "typed clients",
    "--lanes",
    "1",
    "--real-time",
    "--reuse",
    "--kind-config",
    kindConfig(temporaryFolder()),
  ];
  await sandbox.run("access", args).endsWith(0);
  const [name] = sandbox.records() as [string];
  const admin = join(sandbox.home, "clusters", name, "kubeconfig");
  const access = await KindAccess.open({
    provider: "kind",
    name,
    kubeconfig: admin,
    engine: sandbox.engine.env,
  });
  const { signal } = sharedController();
  const api = access.api(signal);
  const [worker, controlPlane] = [access.node(`${name}-worker`, signal), access.node(`${name}-control-plane`, signal)];

  if (settings) await worker.control.apply(settings);

  const rules = shippedRules();
  const tokens = {
    least: await tokenWith(api, "least", rules),
    revocable: await tokenWith(api, "revocable", rules),
    "no-exec": await tokenWith(
      api,
      "no-exec",
      rules.filter(({ resources }) => !resources.includes("pods/exec")),
    ),
  };
  const [{ cluster }] = (parse(readFileSync(admin, "utf8")) as { clusters: [{ cluster: object }] }).clusters;
  const config = {
    "current-context": "dead",
    clusters: [
      { name: "dead", cluster: { server: "https://127.0.0.1:1" } },
      { name, cluster },
    ],
    users: Object.entries(tokens).map(([user, token]) => ({ name: user, user: { token } })),
    contexts: [
      { name: "dead", context: { cluster: "dead", user: "least" } },
      ...Object.keys(tokens).map((user) => ({ name: user, context: { cluster: name, user } })),
    ],
  };
  writeFileSync(join(folder, "kubeconfig"), JSON.stringify(config));

  await api.patch(`/api/v1/nodes/${worker.name}`, {
    spec: { taints: [{ key: "dedicated", value: "batch", effect: "NoExecute" }] },
  });
  const bystander = preparePod(
    { ...pods.idle(), metadata: { name: "bystander" } },
    { node: worker.name, access: "pods" },
  );
  await api.create("/api/v1/namespaces/default/pods", bystander);
  const statusOf = async () => (await api.get<Pod>("/api/v1/namespaces/default/pods/bystander")).status;
  await poll(async () => expect((await statusOf())?.containerStatuses?.[0]?.ready).to.equal(true), {
    patience: 120,
  });

  const namesIn = async (path: string) =>
    (await api.list<Pod>(path)).map(({ metadata }) => `${metadata?.namespace}/${metadata?.name}`);
  const state = async () => ({
    kubelets: await Promise.all([worker, controlPlane].map(({ shell }) => shell.sh("pgrep --exact kubelet"))),
    objects: await Promise.all(
      ["namespaces", "pods", "secrets", "configmaps", "services"].map((kind) => namesIn(`/api/v1/${kind}`)),
    ),
    bystander: (await statusOf())?.containerStatuses?.[0]?.containerID,
    node: await api
      .get<{ metadata: { labels: object }; spec: object }>(`/api/v1/nodes/${worker.name}`)
      .then(({ metadata, spec }) => [metadata.labels, spec]),
    scratch: await worker.shell.sh("ls /run | grep nodeproof-scratch || true"),
  });
  return { name, api, worker, controlPlane, kubeconfig: join(folder, "kubeconfig"), state };
}
