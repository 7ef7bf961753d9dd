import { CoreV1Api } from "@kubernetes/client-node";
import { expect } from "chai";
import { isKubeletDenial, isTransient, isUnauthorized, policyRefusal } from "../../../lib/kube/api-error.js";
import { KubeApi } from "../../../lib/kube/api.js";
import { Connection } from "../../../lib/kube/connection.js";
import { createPod } from "../../../lib/kube/create-pod.js";
import { KubeletEndpoints } from "../../../lib/kubelet/endpoints.js";
import { isFailure } from "../../../lib/sdk/declare/failures.js";
import { answer, refuse, serve, type Handler } from "../../support/mock-api-server.js";
import { temporaryFolder } from "../../support/temporary.js";

describe("who refused a request", () => {
  async function withApi<T>(handle: Handler, work: (api: KubeApi) => Promise<T>): Promise<T> {
    const { kubeconfig, close } = await serve(temporaryFolder(), handle);
    return work(new KubeApi(await Connection.open({ file: kubeconfig }), new AbortController().signal)).finally(close);
  }

  const blamed = (error: unknown): string[] =>
    Object.entries({ kubelet: isKubeletDenial, credentials: isUnauthorized, policy: policyRefusal }).flatMap(
      ([who, test]) => (test(error) ? who : []),
    );

  const CALLS: Record<string, (api: KubeApi) => Promise<unknown>> = {
    "a kubelet's path": (api) => api.text("/api/v1/nodes/n/proxy/configz"),
    "a typed client": (api) => api.client(CoreV1Api).connectGetNodeProxyWithPath({ name: "n", path: "configz" }),
    "a stream": (api) => api.lines("/api/v1/nodes/n/proxy/logs/").next(),
    "an exec": (api) => api.exec({ namespace: "own", pod: "p", container: "c" }, ["true"]),
  };
  for (const [what, call] of Object.entries(CALLS))
    it(`is told by the Status, whatever the words are, for ${what}`, async () => {
      const words = 'nodes "n" is forbidden: denied';
      const blame = (handle: Handler) => withApi(handle, (api) => call(api).then(() => [], blamed));
      for (const [code, own] of [
        [401, "credentials"],
        [403, "policy"],
      ] as const) {
        const plain: Handler = (_url, response) => response.writeHead(code).end(words);
        const fromKubelet: Handler = (url, ...rest) =>
          url.pathname === "/api" ? answer(rest[0], 200, {}) : plain(url, ...rest);
        expect(await blame((_url, response) => refuse(response, code, words)), "the API server").to.eql([own]);
        expect(await blame(fromKubelet), "the kubelet").to.eql(["kubelet"]);
        expect(await blame(plain), "a gateway").to.eql([own]);
      }
    });

  it("is told by the kind in the Status for a log", async () => {
    const blame = (kind: string) =>
      withApi(
        (_url, response) => refuse(response, 403, "Forbidden", { details: { kind } }),
        (api) => api.text("/api/v1/namespaces/own/pods/p/log").then(() => [], blamed),
      );
    expect([await blame("pods"), await blame("pods/log")]).to.eql([["policy"], ["kubelet"]]);
  });

  for (const path of ["/stats/summary", "/healthz"])
    it(`is the kubelet for a plain 500 that keeps to ${path} and comes again`, async () => {
      const failing =
        (isHit: (url: URL) => boolean): Handler =>
        (url, response) =>
          response.writeHead(isHit(url) ? 500 : 200).end("Internal Error");
      const judge = (handle: Handler) =>
        withApi(handle, (api) =>
          new KubeletEndpoints(api, "n")
            .text(path)
            .catch((error: unknown) => ({ isFailure: isFailure(error), isTransient: isTransient(error) })),
        );
      const isAsked = (url: URL) => url.pathname.endsWith(path);
      const notTheKubelet = { isFailure: false, isTransient: true };
      let requests = 0;

      expect(await judge(failing(isAsked)), "the kubelet").to.eql({ isFailure: true, isTransient: true });
      expect(await judge(failing(() => true)), "a gateway").to.eql(notTheKubelet);
      expect(await judge(failing(() => requests++ === 0)), "a gateway, once").to.eql(notTheKubelet);
      expect(
        await judge((url, response) => (isAsked(url) ? refuse(response, 500, "no route") : response.end("ok"))),
        "the API server",
      ).to.eql(notTheKubelet);
    });

  it("decides whether any other object is sent again, under a quota", async () => {
    const answers: [number, string, object?][] = [
      [403, "status unknown for quota: share"],
      [409, "it was modified", { reason: "Conflict", details: { kind: "resourcequotas" } }],
      [409, "it exists", { reason: "AlreadyExists", details: { kind: "secrets" } }],
    ];
    const handle: Handler = (_url, response) => refuse(response, ...answers.shift()!);
    const create = (api: KubeApi) => api.create("/api/v1/namespaces/own/secrets", {}).catch(String);
    expect(await withApi(handle, create)).to.include("it exists");
  });

  it("decides whether a pod is sent again", async () => {
    const answers: [number, string, object?][] = [
      [403, 'error looking up service account own/default: serviceaccount "default" not found'],
      [500, "no token yet", { reason: "ServerTimeout" }],
      [409, "it was modified", { reason: "Conflict", details: { kind: "resourcequotas" } }],
      [403, "failed quota: share: must specify requests.cpu"],
      [403, "exceeded quota"],
      [403, "asked too often"],
    ];
    const handle: Handler = (_url, response) => refuse(response, ...answers.shift()!);
    expect(await withApi(handle, (api) => createPod(api, "own", {}).catch(policyRefusal))).to.equal("exceeded quota");
  });
});
