import { eventually, expect, present, uniqueName, type TestNode } from "nodeproof";

const RBAC = "/apis/rbac.authorization.k8s.io/v1";

/** Asks the kubelet from its own node, over loopback, and returns each path's status. It is 0 if no connection is made. */
export async function statusesOf(
  node: TestNode,
  url: string,
  paths: string[],
  ...curlOptions: string[]
): Promise<number[]> {
  const script = `curl --silent --insecure --noproxy '*' --max-time 30 --write-out '%{http_code}\\n' "$@" || case $? in 7 | 35) ;; *) exit 1 ;; esac`;
  const requests = paths.flatMap((path) => ["--output", "/dev/null", url + path]);
  return (await node.sh(script, ...curlOptions, ...requests)).split("\n").map(Number);
}

export async function statusOf(node: TestNode, url: string, ...curlOptions: string[]): Promise<number> {
  return present((await statusesOf(node, url, [""], ...curlOptions))[0], "the status");
}

export async function secureUrl(node: TestNode): Promise<string> {
  return `https://127.0.0.1:${Number((await node.configz()).port)}`;
}

export function bearer(token: string): string[] {
  return ["--header", `Authorization: Bearer ${token}`];
}

export interface Grant {
  subresource: string;
  verb?: string;
  /** By default, the spec's own node. */
  nodeName?: string;
}

/** Returns the path of the binding, whose deletion takes the grant away. */
export async function allow(node: TestNode, account: string, grant: Grant): Promise<string> {
  const { subresource, verb = "get", nodeName = node.name } = grant;
  const metadata = { name: `nodeproof-${account}` };
  await node.create(`${RBAC}/clusterroles`, {
    metadata,
    rules: [{ apiGroups: [""], resources: [`nodes/${subresource}`], verbs: [verb], resourceNames: [nodeName] }],
  });
  await node.create(`${RBAC}/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", ...metadata },
    subjects: [{ kind: "ServiceAccount", name: account, namespace: node.namespace }],
  });
  // The kubelet remembers a refusal, so it must not be asked before the API server knows of the role.
  const spec = {
    user: `system:serviceaccount:${node.namespace}:${account}`,
    resourceAttributes: { verb, resource: "nodes", subresource, name: nodeName },
  };
  await eventually(`the API server allows ${verb} on nodes/${subresource}`, async () => {
    const review = await node.api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
    expect(review).to.have.nested.property("status.allowed", true);
  });
  return `${RBAC}/clusterrolebindings/${metadata.name}`;
}

/** curl's options for a new service account that has only this grant, or none. */
export async function callerWith(node: TestNode, grant?: Grant, name = uniqueName("caller")): Promise<string[]> {
  const namespace = `/api/v1/namespaces/${node.namespace}`;
  await node.create(`${namespace}/serviceaccounts`, { metadata: { name } });
  // Before 1.20, kubeadm's API server issues no tokens on request.
  await node.create(`${namespace}/secrets`, {
    metadata: { name, annotations: { "kubernetes.io/service-account.name": name } },
    type: "kubernetes.io/service-account-token",
  });
  if (grant) await allow(node, name, grant);
  return eventually("the account has a token", async () => {
    const { data } = await node.api.get<{ data?: { token?: string } }>(`${namespace}/secrets/${name}`);
    return bearer(atob(present(data?.token, "the token")));
  });
}
