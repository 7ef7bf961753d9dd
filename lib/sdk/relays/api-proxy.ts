// Passes a kubelet's requests on to the API server over HTTP/2, each as a call that is recorded and may meet a fault.
import { once } from "node:events";
import {
  connect,
  constants,
  createSecureServer,
  type ClientHttp2Session,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
import type { Duplex } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { messageOf } from "../../base/errors.js";
import { CallError, codeOf, type CallContext, type Calls } from "../drivers/calls.js";
import type { KeyPair } from "../node/certificates.js";
import { parseApiRequest, type ApiRequest } from "./api-request.js";

/** The statuses with which a request can be failed. The kubelet's client goes by the reason. */
export const REASONS: ReadonlyMap<number, string> = new Map([
  [400, "BadRequest"],
  [401, "Unauthorized"],
  [403, "Forbidden"],
  [404, "NotFound"],
  [409, "Conflict"],
  [410, "Expired"],
  [422, "Invalid"],
  [429, "TooManyRequests"],
  [500, "InternalError"],
  [503, "ServiceUnavailable"],
  [504, "Timeout"],
]);
const UNAVAILABLE = 503;
/** The API server's own limit, at which the kubelet opens another connection. Its watches would otherwise fill one. */
const MOST_STREAMS = 100;

export interface ApiRoute {
  /** The API server's URL, and the CA of both it and its clients. */
  server: string;
  authority: string;
  /** What the relay shows to the kubelet. */
  serving: KeyPair;
  /** What it shows to the API server. It takes only callers whose own certificate has this name. */
  client: KeyPair & { commonName: string };
  calls: Calls<ApiRequest>;
}

interface Answer {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** The server's own refusal, which the kubelet gets as it came. */
class Refusal extends CallError {
  readonly answer: Answer;

  constructor(answer: Answer) {
    super(Number(answer.headers[":status"]), "the API server refused it");
    this.answer = answer;
  }
}

function answerFor(error: unknown): Answer {
  if (error instanceof Refusal) return error.answer;
  const code = Number(codeOf(error)) || UNAVAILABLE;
  const status = { status: "Failure", code, reason: REASONS.get(code), message: messageOf(error) };
  return {
    headers: { ":status": String(code), "content-type": "application/json" },
    body: Buffer.from(JSON.stringify({ kind: "Status", apiVersion: "v1", ...status })),
  };
}

/** Makes the request of the real server. It gives the answer, unless it has passed that on as it came, as for a watch. */
async function forward(
  session: ClientHttp2Session,
  request: Answer,
  caller: ServerHttp2Stream,
  { signal, isAnswerWithheld }: CallContext,
): Promise<Answer | undefined> {
  // By default Node sends a DELETE without its body, which holds the grace period and the preconditions.
  const stream = session.request(
    { ...request.headers, ":authority": undefined },
    { endStream: request.body.length === 0 },
  );
  const cancel = (): void => stream.close(constants.NGHTTP2_CANCEL);
  signal.addEventListener("abort", cancel);
  stream.on("error", () => undefined);
  if (stream.writable) stream.end(request.body);
  const [headers] = (await once(stream, "response", { signal })) as [IncomingHttpHeaders];
  if (Number(headers[":status"]) >= 400) throw new Refusal({ headers, body: await buffer(stream) });
  if (isAnswerWithheld) return { headers, body: await buffer(stream) };
  caller.respond(headers);
  await once(
    stream.on("data", (bytes: Buffer) => caller.write(bytes)),
    "end",
    { signal },
  );
  return undefined;
}

async function relay(
  caller: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  session: ClientHttp2Session,
  calls: Calls<ApiRequest>,
): Promise<void> {
  const gone = new AbortController();
  caller.on("error", () => undefined).on("close", () => gone.abort(new Error("the caller has gone")));
  const parts: Buffer[] = [];
  await once(
    caller.on("data", (bytes: Buffer) => parts.push(bytes)),
    "end",
    { signal: gone.signal },
  );
  const body = Buffer.concat(parts);
  const request = parseApiRequest(headers[":method"] ?? "", headers[":path"] ?? "", body);
  let answer: Answer | undefined;
  try {
    // The record keeps no answer, which may hold a Secret.
    await calls.pass(
      { method: `${request.verb} ${request.resource}`, request, signal: gone.signal },
      async (context) => {
        answer = await forward(session, { headers, body }, caller, context);
      },
    );
  } catch (error) {
    answer = answerFor(error);
  }
  // It throws if the caller has gone, or if the server was lost in the middle of an answer.
  if (answer) caller.respond(answer.headers);
  caller.end(answer?.body);
}

/** Returns what takes a connection of the kubelet. Each has one of its own to the server, and ends with it. */
export function apiProxy({ server, authority: ca, serving, client, calls }: ApiRoute): (connection: Duplex) => void {
  const listener = createSecureServer({
    ca,
    cert: serving.certificate,
    key: serving.key,
    requestCert: true,
    rejectUnauthorized: true,
    settings: { maxConcurrentStreams: MOST_STREAMS },
  });
  listener.prependListener("secureConnection", (socket: TLSSocket) => {
    if (socket.getPeerCertificate().subject.CN !== client.commonName) socket.destroy();
  });
  listener.on("session", (callers) => {
    const session = connect(server, { ca, cert: client.certificate, key: client.key });
    session.on("error", () => undefined).on("close", () => callers.destroy());
    session.on("goaway", () => callers.close());
    callers.on("close", () => session.destroy());
    callers.on(
      "stream",
      (stream, headers) => void relay(stream, headers, session, calls).catch(() => stream.destroy()),
    );
  });
  return (connection) => void listener.emit("connection", connection);
}
