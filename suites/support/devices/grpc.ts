import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { ServiceDefinition, ServiceError, UntypedServiceImplementation } from "@grpc/grpc-js";
import type { PackageDefinition } from "@grpc/proto-loader";
import { eventually, expect, forwardSocket, present, serveSocket, type OpenSocket, type TestNode } from "nodeproof";
import { withValidAuthority } from "./authority.js";

const PROTOS = join(dirname(createRequire(import.meta.url).resolve("nodeproof/package.json")), "fixtures/grpc");

/** A service by its full name, and the file of fixtures/grpc that defines it. */
export interface Service {
  file: string;
  name: string;
}

/** The client of one of the kubelet's sockets. Its calls wait for a kubelet that does not serve yet. */
export interface KubeletClient {
  /** Asserts that a call succeeds, and returns the answer. */
  call: <Answer>(method: string, request?: object) => Promise<Answer>;
  /** Asserts that a call fails, and returns the kubelet's words. */
  refusal: (method: string, request: object) => Promise<string>;
}

const definitions: Map<string, Promise<PackageDefinition>> = new Map();

// The libraries are imported on first use, because loading them would slow down every `list`.
async function define({ file, name }: Service): Promise<ServiceDefinition> {
  const { load } = await import("@grpc/proto-loader");
  const definition = definitions.get(file) ?? load(join(PROTOS, file), { defaults: true, longs: Number });
  definitions.set(file, definition);
  return (await definition)[name] as ServiceDefinition;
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

/** Serves gRPC at a socket on the node. Closing it cuts the connections, as the death of a server does. */
export async function serveGrpc(
  node: TestNode,
  pathOnNode: string,
  services: [Service, UntypedServiceImplementation][],
): Promise<OpenSocket> {
  const { Server, ServerCredentials } = await import("@grpc/grpc-js");
  const server = new Server({ "grpc.enable_channelz": 0 });
  for (const [service, handlers] of services) server.addService(await define(service), handlers);
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  node.defer(() => server.forceShutdown());
  return serveSocket(node, pathOnNode, (connection) => injector.injectConnection(withValidAuthority(connection)));
}

/** The handler of a call with one answer. What it throws is the call's error. */
export function unary<Request>(
  answer: (request: Request) => object,
): (call: { request: Request }, done: (error: Error | null, answer?: object) => void) => void {
  return ({ request }, done) => {
    try {
      done(null, answer(request));
    } catch (error) {
      done(error as Error);
    }
  };
}
