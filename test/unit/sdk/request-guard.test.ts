import { AppsV1Api, CoreV1Api, KubernetesObjectApi } from "@kubernetes/client-node";
import { expect } from "chai";
import { KubeApi } from "../../../lib/kube/api.js";
import { Connection } from "../../../lib/kube/connection.js";
import type { Access } from "../../../lib/model/access.js";
import { requestGuard } from "../../../lib/sdk/declare/request-guard.js";
import { answer, refuse, serve } from "../../support/mock-api-server.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("the request guard", () => {
  const namespace = "own";
  const PODS = "/api/v1/namespaces/own/pods";
  const pod = (spec = {}) => ({ spec: { nodeName: "mine", containers: [{ name: "main" }], ...spec } });
  const deployment = (replicas: number, template = pod()) => ({ spec: { replicas, selector: {}, template } });
  const core = (api: KubeApi) => api.client(CoreV1Api);
  const apps = (api: KubeApi) => api.client(AppsV1Api);
  let connection: Connection;
  let close: () => void;
  let served = 0;

  before(async () => {
    const resources = [{ kind: "ConfigMap", name: "configmaps", namespaced: true }];
    const mock = await serve(temporaryFolder(), ({ pathname, search }, response) => {
      if (pathname !== "/api/v1") served++;
      if ((pathname + search).includes("refused")) refuse(response, 404, "no");
      else answer(response, 200, { items: [], resources, apiVersion: "v1", kind: "ConfigMap" });
    });
    [connection, close] = [await Connection.open({ file: mock.kubeconfig }), mock.close];
  });
  after(() => close());

  const apiWith = (access: Access) =>
    new KubeApi(connection, new AbortController().signal, requestGuard(access, { namespace, node: "mine" }));
  const neededBy = (call: () => Promise<unknown>) =>
    (async () => call())().then(
      () => undefined,
      ({ message }: Error) => /needs `access: "(\w+)"`/.exec(message)?.[1],
    );

  const CALLS: Record<Access, Record<string, (api: KubeApi) => Promise<unknown>>> = {
    pods: {
      "a pod on its node": (api) => api.create(PODS, pod()),
      "a typed pod on its node": (api) => core(api).createNamespacedPod({ namespace, body: pod() }),
      "a patch of its pod": (api) => api.patch(`${PODS}/p`, { spec: { containers: [{ name: "main" }] } }, "strategic"),
      "data with the name of a host's field": (api) =>
        api.create("/api/v1/namespaces/own/configmaps", { data: { hostPID: "yes" } }),
      "its own Secret": (api) => api.get("/api/v1/namespaces/own/secrets/s"),
      "a list of all pods": (api) => core(api).listPodForAllNamespaces(),
      "the kubelet's metrics": (api) => core(api).connectGetNodeProxyWithPath({ name: "mine", path: "metrics/probes" }),
      "a review": (api) => api.create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", {}),
    },
    host: {
      "a pod with the host's processes": (api) => api.create(PODS, pod({ hostPID: true })),
      "a typed pod with a host's folder": (api) =>
        core(api).createNamespacedPod({ namespace, body: pod({ volumes: [{ name: "v", hostPath: { path: "/x" } }] }) }),
      "a typed JSON patch to the host's network": (api) =>
        apps(api).patchNamespacedDeployment({
          namespace,
          name: "d",
          body: [{ op: "add", path: "/spec/template/spec/hostNetwork", value: true }],
        }),
      "the node's logs": (api) => api.text("/api/v1/nodes/mine/proxy/logs/syslog"),
      "the node's logs by a typed client": (api) =>
        core(api).connectGetNodeProxyWithPath({ name: "mine", path: "logs/syslog" }),
    },
    exclusive: {
      "a pod for the scheduler": (api) => api.create(PODS, pod({ nodeName: undefined })),
      "an applied pod for the scheduler": (api) => api.patch(`${PODS}/p`, pod({ nodeName: undefined }), "apply"),
      "a pod that preempts": (api) => api.create(PODS, pod({ priorityClassName: "system-node-critical" })),
      "a template for another node": (api) =>
        apps(api).createNamespacedDeployment({ namespace, body: deployment(1, pod({ nodeName: "other" })) }),
      "many replicas": (api) => apps(api).createNamespacedDeployment({ namespace, body: deployment(13) }),
      "a typed patch of the Node": (api) => core(api).patchNode({ name: "mine", body: [] }),
      "the deletion of its namespace": (api) => core(api).deleteNamespace({ name: namespace }),
      "a write elsewhere by the config's client": (api) =>
        KubernetesObjectApi.makeApiClient(api.kubeConfig).create({
          apiVersion: "v1",
          kind: "ConfigMap",
          metadata: { namespace: "other" },
        }),
      "another namespace's Secrets": (api) => core(api).listNamespacedSecret({ namespace: "other" }),
      "a watch on all Secrets": (api) => api.changes("/api/v1/secrets", "", "metadata.name=refused").next(),
      "an exec elsewhere": (api) => api.exec({ namespace: "other", pod: "p", container: "c" }, ["true"]),
      "an attach elsewhere": (api) => api.socket("/api/v1/namespaces/other/pods/p/attach", "v4", () => undefined),
      "the kubelet's own exec": (api) =>
        core(api).connectGetNodeProxyWithPath({ name: "mine", path: "exec/other/p/c" }),
    },
  };
  for (const [needed, calls] of Object.entries(CALLS) as [Access, (typeof CALLS)[Access]][]) {
    for (const [what, call] of Object.entries(calls))
      it(`asks for ${needed} access for ${what}`, async () => {
        served = 0;
        if (needed !== "pods") expect([await neededBy(() => call(apiWith("pods"))), served]).to.eql([needed, 0]);
        expect([await neededBy(() => call(apiWith(needed))), served]).to.eql([undefined, 1]);
      });
  }

  it("counts the pods that the server has made and not deleted", async () => {
    const api = apiWith("host");
    const create = () => neededBy(() => core(api).createNamespacedPod({ namespace, body: pod() }));
    await neededBy(() => api.create(`${PODS}?refused`, pod()));
    for (let count = 0; count < 12; count++) expect(await create()).to.equal(undefined);
    await api.delete(`${PODS}/refused`);
    expect(await create()).to.equal("exclusive");
    await api.delete(`${PODS}/p`);
    expect([await create(), await create()]).to.eql([undefined, "exclusive"]);
    await api.delete(PODS);
    expect([await create(), await create()]).to.eql([undefined, undefined]);
  });
});
