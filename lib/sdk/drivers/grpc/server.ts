import type { sendUnaryData, ServerUnaryCall, ServerWritableStream, UntypedHandleCall } from "@grpc/grpc-js";
import { messageOf } from "../../../base/errors.js";
import type { TestNode } from "../../handles/test-node.js";
import { serveSocket, type OpenSocket } from "../../node/sockets.js";
import { CallError, codeOf, type Calls } from "../calls.js";
import { withValidAuthority } from "./authority.js";
import { numberOf } from "./codes.js";
import { define, type Service } from "./services.js";

/** The caller of a method that answers with a stream. */
export interface Listener {
  send: (message: object) => void;
  /** Aborts when it has gone. */
  signal: AbortSignal;
}

/** It returns its answer, or ends its stream by returning. A `CallError` that it throws gives the call its code. */
export type Handler = (request: never, listener: Listener) => object | void | Promise<object | void>;

function handle<Request>(calls: Calls<Request>, method: string, handler: Handler): UntypedHandleCall {
  type ServerCall = ServerUnaryCall<Request, object> & ServerWritableStream<Request, object>;
  // Only a call with one answer has `done`.
  return (call: ServerCall, done?: sendUnaryData<object>): void => {
    const gone = new AbortController();
    call.on("cancelled", () => gone.abort(new CallError("Canceled", "the caller has gone")));
    calls
      .pass({ method, request: call.request, signal: gone.signal }, ({ signal, isAnswerWithheld }) => {
        const send = (message: object): void => void (isAnswerWithheld || signal.aborted || call.write(message));
        return handler(call.request as never, { send, signal });
      })
      .then(
        (answer) => (done ? done(null, answer ?? {}) : call.end()),
        (error: unknown) => {
          const status = { code: numberOf(codeOf(error)), details: messageOf(error) };
          return done ? done(status) : call.emit("error", status);
        },
      );
  };
}

/** Serves gRPC at a socket on the node, through `calls`. Closing it cuts the connections, as the death of a server does. */
export async function serveGrpc<Request>(
  node: TestNode,
  pathOnNode: string,
  calls: Calls<Request>,
  services: [Service, Record<string, Handler>][],
): Promise<OpenSocket> {
  const { Server, ServerCredentials } = await import("@grpc/grpc-js");
  const server = new Server({ "grpc.enable_channelz": 0 });
  for (const [service, handlers] of services) {
    const handled = Object.entries(handlers).map(([method, each]) => [method, handle(calls, method, each)] as const);
    server.addService(await define(service), Object.fromEntries(handled));
  }
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  node.defer(() => server.forceShutdown());
  const socket = await serveSocket(node, pathOnNode, (connection) =>
    injector.injectConnection(withValidAuthority(connection)),
  );
  return { path: socket.path, close: () => socket.close().then(() => server.forceShutdown()) };
}

/** Keeps a stream open until its caller has gone, and meanwhile has it among the `listeners`. */
export function keepListening(listeners: Set<Listener>, listener: Listener): Promise<void> {
  listeners.add(listener);
  return new Promise((resolve) =>
    listener.signal.addEventListener("abort", () => resolve(void listeners.delete(listener))),
  );
}
