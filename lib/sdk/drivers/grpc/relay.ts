// Passes gRPC calls on byte for byte, so it needs no proto and drops no field. A request is one message, as in every
// API that a kubelet calls. An answer may be a stream.
import {
  connect,
  constants,
  createServer,
  type ClientHttp2Session,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import { connect as connectSocket } from "node:net";
import type { MethodDefinition } from "@grpc/proto-loader";
import { messageOf } from "../../../base/errors.js";
import type { TestNode } from "../../handles/test-node.js";
import { forwardSocket, serveSocket, type OpenSocket } from "../../node/sockets.js";
import { CallError, codeOf, type CallContext, type Calls } from "../calls.js";
import { withValidAuthority } from "./authority.js";
import { nameOf, numberOf } from "./codes.js";
import { define, type Service } from "./services.js";

/** Before each message: whether it is compressed, and its length. */
const PREFIX_BYTES = 5;
/** The kubelet takes answers of 16 MiB, and Node would end a session that holds 10. */
const SESSION = { maxSessionMemory: 128, settings: { initialWindowSize: 1 << 22 } } as const;

export interface RelayOptions<Request> {
  /** The socket on the node that the relay serves. */
  listen: string;
  /** The socket on the node of the real server, which must exist. It may be made anew later. */
  target: string;
  /** A call is recorded under the last part of its path, such as `StartContainer`. */
  calls: Calls<Request>;
  /** Their requests and answers are recorded as objects. Other requests are recorded as bytes, and their answers not. */
  services?: Service[];
  /** Gives the message that counts as the caller's, also in the record. */
  receive?: (method: string, message: Buffer) => Buffer;
  /** Gives the message to send in place of a request's. The record keeps what the caller sent. */
  rewrite?: (method: string, message: Buffer) => Buffer;
}

type Method = MethodDefinition<object, object>;

/** Sends the parts of an answer to the caller as they come, or keeps them until `release`. */
class Reply {
  private readonly stream: ServerHttp2Stream;
  private kept: Buffer[] = [];
  private headers: OutgoingHttpHeaders = { "content-type": "application/grpc" };
  trailers: OutgoingHttpHeaders = {};

  constructor(stream: ServerHttp2Stream) {
    this.stream = stream;
  }

  begin(headers: OutgoingHttpHeaders): void {
    this.headers = headers;
  }

  add(bytes: Buffer, isWithheld: boolean): void {
    this.kept.push(bytes);
    if (!isWithheld) this.release();
  }

  succeed(): void {
    this.release();
    this.stream.end();
  }

  fail(error: unknown): void {
    const status = String(numberOf(codeOf(error)));
    // The server's own error keeps its details.
    if (this.trailers["grpc-status"] !== status)
      this.trailers = { "grpc-status": status, "grpc-message": encodeURIComponent(messageOf(error)) };
    this.kept = [];
    this.succeed();
  }

  private release(): void {
    const { stream } = this;
    if (stream.destroyed || stream.closed) return;
    if (!stream.headersSent) {
      stream.respond({ ...this.headers, ":status": 200 }, { waitForTrailers: true });
      stream.once("wantTrailers", () => stream.sendTrailers(this.trailers));
    }
    for (const bytes of this.kept.splice(0)) stream.write(bytes);
  }
}

function decoded(framed: Buffer, deserialize: ((bytes: Buffer) => object) | undefined): object | undefined {
  try {
    return framed[0] === 0 ? deserialize?.(framed.subarray(PREFIX_BYTES)) : undefined;
  } catch {
    // It is for the other end to refuse what does not parse.
    return undefined;
  }
}

function withPrefix(message: Buffer): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

function wordsOf({ "grpc-message": words = "" }: OutgoingHttpHeaders): string {
  try {
    return decodeURIComponent(String(words));
  } catch {
    return String(words);
  }
}

/** Makes the call of the real server, and gives the bytes of its answer if they are `wanted`. */
function forward(
  session: ClientHttp2Session,
  request: { headers: IncomingHttpHeaders; bytes: Buffer },
  reply: Reply,
  { signal, isAnswerWithheld, wanted }: CallContext & { wanted: boolean },
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const lost = new CallError("Unavailable", "the relay has lost its connection to the server");
    if (session.destroyed || session.closed) return reject(lost);
    const parts: Buffer[] = [];
    const stream = session.request({ ...request.headers, ":authority": "localhost" });
    const cancel = (): void => stream.close(constants.NGHTTP2_CANCEL);
    signal.addEventListener("abort", cancel);
    stream.on("response", (received) => {
      const headers = Object.fromEntries(Object.entries(received).filter(([name]) => name !== ":status"));
      // An error may come as trailers alone.
      if ("grpc-status" in headers) reply.trailers = headers;
      else reply.begin(headers);
    });
    stream.on("data", (bytes: Buffer) => {
      if (wanted) parts.push(bytes);
      reply.add(bytes, isAnswerWithheld);
    });
    stream.on("trailers", (trailers: IncomingHttpHeaders) => (reply.trailers = trailers));
    stream.on("error", () => undefined);
    stream.on("close", () => {
      signal.removeEventListener("abort", cancel);
      const status = reply.trailers["grpc-status"];
      if (status === "0") resolve(Buffer.concat(parts));
      else reject(status === undefined ? lost : new CallError(nameOf(Number(status)), wordsOf(reply.trailers)));
    });
    stream.end(request.bytes);
  });
}

function relayCall<Request>(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  to: Pick<RelayOptions<Request>, "calls" | "receive" | "rewrite"> & {
    session: ClientHttp2Session;
    methods: Map<string, Method>;
  },
): void {
  const path = headers[":path"] ?? "";
  const method = to.methods.get(path);
  const gone = new AbortController();
  const parts: Buffer[] = [];
  const reply = new Reply(stream);
  stream.on("error", () => undefined);
  stream.on("close", () => gone.abort(new CallError("Canceled", "the caller has gone")));
  stream.on("data", (bytes: Buffer) => parts.push(bytes));
  stream.on("end", () => {
    const came = Buffer.concat(parts);
    // The stream of a caller that dies ends too.
    if (came.length < PREFIX_BYTES || came.length < PREFIX_BYTES + came.readUInt32BE(1)) return stream.destroy();
    const name = path.slice(path.lastIndexOf("/") + 1);
    const sent = to.receive ? withPrefix(to.receive(name, came.subarray(PREFIX_BYTES))) : came;
    const request = (decoded(sent, method?.requestDeserialize) ?? sent.subarray(PREFIX_BYTES)) as Request;
    const wanted = method?.responseStream === false;
    to.calls
      .pass({ method: name, request, signal: gone.signal }, async (context) => {
        const bytes = to.rewrite ? withPrefix(to.rewrite(name, sent.subarray(PREFIX_BYTES))) : sent;
        const answer = await forward(to.session, { headers, bytes }, reply, { ...context, wanted });
        return decoded(answer, method?.responseDeserialize);
      })
      .then(
        () => reply.succeed(),
        (error: unknown) => reply.fail(error),
      )
      .catch(() => stream.destroy());
  });
}

/**
 * Serves a socket on the node, and passes each call on to another one there, through `calls`. Each connection has one of
 * its own to the server and ends with it, so the caller notices the server's death as it would without a relay.
 */
export async function relayGrpc<Request>(
  node: TestNode,
  { listen, target, services = [], ...to }: RelayOptions<Request>,
): Promise<OpenSocket> {
  const defined = (await Promise.all(services.map(define))).flatMap((service) => Object.values(service));
  const methods = new Map(defined.map((method) => [method.path, method]));
  const forwarded = await forwardSocket(node, target);
  const served = await serveSocket(node, listen, (connection) => {
    const session = connect("http://localhost", { ...SESSION, createConnection: () => connectSocket(forwarded.path) });
    session.on("error", () => undefined).on("close", () => connection.destroy());
    connection.on("close", () => session.destroy());
    createServer(SESSION)
      .on("sessionError", () => undefined)
      .on("session", (callers) => callers.on("close", () => session.destroy()))
      .on("stream", (stream, headers) => relayCall(stream, headers, { ...to, session, methods }))
      .emit("connection", withValidAuthority(connection));
  });
  return { path: listen, close: () => served.close().then(forwarded.close) };
}
