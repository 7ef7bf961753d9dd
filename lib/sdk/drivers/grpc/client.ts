import type { ServiceError } from "@grpc/grpc-js";
import { expect } from "chai";
import { present } from "../../checks/present.js";
import type { TestNode } from "../../handles/test-node.js";
import { forwardSocket } from "../../node/sockets.js";
import { eventually } from "../../waits/waits.js";
import { define, type Service } from "./services.js";

/** The client of one of the kubelet's sockets. Its calls wait for a kubelet that does not serve yet. */
export interface KubeletClient {
  /** Asserts that a call succeeds, and returns the answer. */
  call: <Answer>(method: string, request?: object) => Promise<Answer>;
  /** Asserts that a call fails, and returns the kubelet's words. */
  refusal: (method: string, request: object) => Promise<string>;
}

export async function kubeletClient(node: TestNode, pathOnNode: string, service: Service): Promise<KubeletClient> {
  const { Client, credentials, status } = await import("@grpc/grpc-js");
  const methods = await define(service);
  const socket = await eventually(`the kubelet has made ${pathOnNode}`, () => forwardSocket(node, pathOnNode));

  const callOnce = (method: string, request: object): Promise<{ error: ServiceError | null; answer: unknown }> => {
    const { path, requestSerialize, responseDeserialize } = present(methods[method], `the method ${method}`);
    // A channel of its own has no back-off left from an earlier kubelet.
    const client = new Client(`unix:${socket.path}`, credentials.createInsecure(), {
      "grpc.use_local_subchannel_pool": 1,
    });
    return new Promise((resolve) => {
      client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, answer: unknown) => {
        client.close();
        resolve({ error, answer });
      });
    });
  };
  const ask: typeof callOnce = async (method, request) => {
    const isUnreachable = ({ error }: { error: ServiceError | null }): boolean => error?.code === status.UNAVAILABLE;
    const first = await callOnce(method, request);
    if (!isUnreachable(first)) return first;
    return eventually(`the kubelet answers ${method}`, async () => {
      const result = await callOnce(method, request);
      expect(isUnreachable(result), result.error?.details).to.equal(false);
      return result;
    });
  };
  return {
    async call<Answer>(method: string, request = {}): Promise<Answer> {
      const { error, answer } = await ask(method, request);
      expect(error?.message, `the error of ${method}`).to.equal(undefined);
      return answer as Answer;
    },
    refusal: async (method, request) => present((await ask(method, request)).error, `the error of ${method}`).details,
  };
}

/** A client of the kubelet's pod resources API, whose fields fixtures/grpc/pod-resources.proto names. It needs `exclusive` access. */
export function podResourcesClient(node: TestNode): Promise<KubeletClient> {
  const service = { file: "pod-resources.proto", name: "v1.PodResourcesLister" };
  return kubeletClient(node, "/var/lib/kubelet/pod-resources/kubelet.sock", service);
}
