import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiConstructor, ApiType, KubeConfig } from "@kubernetes/client-node";
import type { WebSocket } from "ws";
import { firstOf, orAbort, withDeadline } from "../base/abort.js";
import { messageOf } from "../base/errors.js";
import type { PlainObject } from "../base/objects.js";
import { pace } from "../base/pace.js";
import type { ExecResult } from "../base/exec.js";
import {
  ApiError,
  FORBIDDEN,
  ignoring,
  isQuotaRace,
  KubeletDenial,
  NOT_FOUND,
  statusIn,
  TOO_MANY_REQUESTS,
  UNAUTHORIZED,
  Unanswered,
} from "./api-error.js";
import type { Connection, HttpRequest } from "./connection.js";
import { execInPod, execPath, type ExecTarget } from "./pod-exec.js";
import { rememberSecretObject, rememberVariables } from "./secrets.js";
import { openSocket } from "./socket.js";
import { typedClient, type Answer } from "./typed-client.js";
import { watchObjects, type Change } from "./watch.js";

const REQUEST_SECONDS = 30;
const MOST_REFUSALS = 10;
const LONGEST_PAUSE_SECONDS = 60;
const QUOTA_SECONDS = 60;
const PAGE_SIZE = 250;
const OK = 200;
const GATEWAY = "as a gateway gives that wants a sign-in, or a console at the wrong address";
const SECRETS_PATH = /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets\b/;

const TO_A_KUBELET = /^\/api\/v1\/(nodes\/[^/]+\/proxy|namespaces\/[^/]+\/pods\/[^/]+\/(exec|attach|portforward))\b/;

const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  json: "application/json-patch+json",
  apply: "application/apply-patch+yaml",
};
/** How the API server applies a patch. `apply` is server-side apply. */
export type PatchType = keyof typeof PATCH_TYPES;

/** What a guard wants of a request that it allows. */
export interface Interception {
  onRefusal?: () => void;
  /** Is sent in place of the request's own. */
  body?: object;
  /** Gives what the caller is to see of the answer, or of each object of a watch. */
  show?: (answer: PlainObject) => PlainObject;
}

/** Is shown each request before it is sent, and throws to forbid it. */
export type RequestGuard = (request: HttpRequest) => Interception | void;

export function withQuery(path: string, query: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
    value === undefined ? [] : [[key, String(value)]],
  );
  return given.length === 0 ? path : `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(given).toString()}`;
}

function refusal({ method, path }: HttpRequest, status: number, body: Buffer): ApiError {
  return ApiError.ofAnswer(`${method} ${path}`, status, body.toString());
}

function shownAs(answer: Answer, show: Interception["show"]): Answer {
  if (!show) return answer;
  return { ...answer, body: Buffer.from(JSON.stringify(show(JSON.parse(answer.body.toString()) as PlainObject))) };
}

async function* eachShownAs<T>(
  changes: AsyncGenerator<Change<T>>,
  show: Required<Interception>["show"],
): AsyncGenerator<Change<T>> {
  for await (const change of changes) yield { ...change, object: show(change.object as PlainObject) as T };
}

/** The Kubernetes API by path, such as /api/v1/nodes/NAME. Every call ends with the signal that it was made under. */
export class KubeApi {
  readonly signal: AbortSignal;
  private readonly connection: Connection;
  private readonly guard: RequestGuard | undefined;

  constructor(connection: Connection, signal: AbortSignal, guard?: RequestGuard) {
    this.connection = connection;
    this.signal = signal;
    this.guard = guard;
  }

  /** The same API, whose calls also end with this signal. */
  until(signal: AbortSignal): KubeApi {
    return new KubeApi(this.connection, firstOf(this.signal, signal), this.guard);
  }

  /** The official client's config. The typed clients that it makes are those of `client`. */
  get kubeConfig(): KubeConfig {
    return Object.create(this.connection.config, { makeApiClient: { value: this.client.bind(this) } }) as KubeConfig;
  }

  /** A typed client of @kubernetes/client-node, such as CoreV1Api, whose calls go the same way as this object's. */
  client<T extends ApiType>(type: ApiConstructor<T>): T {
    return typedClient(this.connection, type, (request) => this.exchange(request));
  }

  text(path: string): Promise<string> {
    return this.request({ method: "GET", path });
  }

  bytes(path: string): Promise<Buffer> {
    return this.body({ method: "GET", path });
  }

  get<T>(path: string): Promise<T> {
    return this.json({ method: "GET", path });
  }

  /** Like `get`, but undefined when there is no such object. */
  find<T>(path: string): Promise<T | undefined> {
    return this.get<T>(path).catch(ignoring(NOT_FOUND));
  }

  async list<T>(path: string): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(path)) items.push(...page);
    return items;
  }

  /** Lists a collection in parts, so that neither side holds a large one at once. */
  async *pages<T>(path: string): AsyncGenerator<T[]> {
    const hasOwnLimit = /[?&]limit=/.test(path);
    let next: string | undefined;
    do {
      type Page = { items: T[] | null; metadata?: { continue?: string } };
      const page = await this.get<Page>(hasOwnLimit ? path : withQuery(path, { limit: PAGE_SIZE, continue: next }));
      yield page.items ?? [];
      next = page.metadata?.continue;
    } while (next && !hasOwnLimit);
  }

  create<T>(collection: string, body: object): Promise<T> {
    return this.json({ method: "POST", path: collection, body });
  }

  replace<T>(path: string, body: object): Promise<T> {
    return this.json({ method: "PUT", path, body });
  }

  /** Applies a JSON merge patch, or a patch of another type. `apply` is server-side apply, as the manager "nodeproof". */
  patch<T>(path: string, body: object, type: PatchType = "merge"): Promise<T> {
    if (!Object.hasOwn(PATCH_TYPES, type))
      throw new TypeError(`a patch's type is one of ${Object.keys(PATCH_TYPES).join(", ")}, not ${type}`);
    const query = type === "apply" && !path.includes("fieldManager=") ? { fieldManager: "nodeproof", force: true } : {};
    return this.json({ method: "PATCH", path: withQuery(path, query), body, contentType: PATCH_TYPES[type] });
  }

  /** Deletes an object or a collection. One that is already gone is no error. */
  async delete(path: string, gracePeriodSeconds?: number): Promise<void> {
    const body = { kind: "DeleteOptions", apiVersion: "v1", gracePeriodSeconds };
    await this.request({ method: "DELETE", path, body }).catch(ignoring(NOT_FOUND));
  }

  /** Yields each state of one object after the given resource version, and resumes when the server ends the watch. */
  async *watch<T>(collection: string, name: string, resourceVersion: string): AsyncGenerator<T> {
    for await (const { object } of this.changes<T>(collection, resourceVersion, `metadata.name=${name}`)) yield object;
  }

  /** Yields each change in a collection after the given resource version, or from its present objects on if that is "". */
  changes<T>(
    collection: string,
    resourceVersion: string,
    fieldSelector?: string,
    until?: AbortSignal,
  ): AsyncGenerator<Change<T>> {
    const show = this.guard?.({ method: "GET", path: collection })?.show;
    const patienceMs = pace.ms(REQUEST_SECONDS);
    const request = { collection, fieldSelector, resourceVersion, patienceMs };
    const signal = until ? AbortSignal.any([this.signal, until]) : this.signal;
    const changes = watchObjects<T>(this.connection, request, signal);
    return show ? eachShownAs(changes, show) : changes;
  }

  /** Yields the lines of an answer as they come, until the server ends it. */
  async *lines(path: string): AsyncGenerator<string> {
    const request = { method: "GET", path };
    this.guard?.(request);
    const response = await this.bounded(`GET ${path}`, () => this.connection.send(request, this.signal));
    try {
      if (response.statusCode !== 200) throw refusal(request, response.statusCode ?? 0, await buffer(response));
      yield* createInterface({ input: response, crlfDelay: Infinity });
    } catch (error) {
      this.signal.throwIfAborted();
      await this.assertNoDenial(path, error);
      throw error instanceof ApiError ? error : new Unanswered(`GET ${path} was cut off: ${messageOf(error)}`, error);
    } finally {
      response.on("error", () => undefined).destroy();
    }
  }

  /** The end of `input` is not passed on, so the command must know how much to read. */
  exec(target: ExecTarget, command: string[], input?: Uint8Array): Promise<ExecResult> {
    const { connection } = this;
    const path = execPath(target);
    this.guard?.({ method: "POST", path });
    return this.bounded(`exec in ${target.pod}`, (signal) =>
      connection.shared(() => execInPod(connection, target, command, signal, input)),
    ).catch(async (error: unknown) => {
      await this.assertNoDenial(path, error);
      throw error;
    });
  }

  /** Opens a WebSocket, such as one to a pod's attach or portforward. `listen` gets it before any message comes. */
  async socket(path: string, protocol: string, listen: (socket: WebSocket) => void): Promise<WebSocket> {
    this.guard?.({ method: "GET", path });
    return this.bounded(`GET ${path}`, (signal) => openSocket(this.connection, path, [protocol], listen, signal)).catch(
      async (error: unknown) => {
        await this.assertNoDenial(path, error);
        throw error;
      },
    );
  }

  /** Throws if a 401 or 403 is not the cluster's own, but one that the API server has passed on from a kubelet. */
  private async assertNoDenial(path: string, error: unknown): Promise<void> {
    if (!(error instanceof ApiError) || (error.status !== UNAUTHORIZED && error.status !== FORBIDDEN)) return;
    // Of a log, the API server wraps the kubelet's answer. Its own refusals name the resource without the subresource.
    if (error.body?.details?.kind === "pods/log") throw new KubeletDenial(error);
    if (error.body || error.words === undefined || !TO_A_KUBELET.test(path)) return;
    // A gateway in front of the API server refuses in plain text too, but then on every path.
    const other = await this.send({ method: "GET", path: "/api" });
    if (other.status !== error.status || statusIn(other.body.toString())) throw new KubeletDenial(error);
  }

  private async json<T>(request: HttpRequest): Promise<T> {
    const text = await this.request(request);
    try {
      return JSON.parse(text) as T;
    } catch {
      const words = `${text.trimStart().startsWith("<") ? "a web page" : "something"} that is no JSON, ${GATEWAY}`;
      throw new ApiError(`${request.method} ${request.path} answered with ${words}`, OK, words);
    }
  }

  private async request(request: HttpRequest): Promise<string> {
    return (await this.body(request)).toString();
  }

  private async body(request: HttpRequest): Promise<Buffer> {
    const { status, headers, body } = await this.exchange(request);
    if (headers.location && status >= 300 && status < 400) {
      // Its query may hold a secret.
      const words = `a redirect to ${headers.location.replace(/\?.*/s, "")}, ${GATEWAY}`;
      throw new ApiError(`${request.method} ${request.path} answered with ${words}`, status, words);
    }
    if (status >= 300) throw refusal(request, status, body);
    return body;
  }

  /** Sends a request, again after each pause that a busy server asks for, and while it meets the races of a quota. */
  private async exchange(request: HttpRequest): Promise<Answer> {
    const { path } = request;
    // Outside the call, so that a body that is no JSON is the caller's error, and not the API server's.
    const sent: unknown = request.body === undefined ? undefined : JSON.parse(JSON.stringify(request.body));
    const guarded = this.guard?.({ ...request, body: sent });
    const isSecret = SECRETS_PATH.test(path);
    if (isSecret) rememberSecretObject(sent);
    rememberVariables(sent);
    const quotaDeadline = Date.now() + pace.ms(QUOTA_SECONDS);
    for (let refusals = 0; ;) {
      const answer = await this.send({ ...request, body: guarded?.body ?? request.body });
      if (isSecret && answer.status < 300) rememberSecretObject(JSON.parse(answer.body.toString()));
      if (answer.status < 300) return shownAs(answer, guarded?.show);
      const isCounted = !path.includes("/resourcequotas");
      if (isCounted && Date.now() < quotaDeadline && isQuotaRace(answer.status, answer.body.toString())) {
        // At random, so that the rivals do not meet again.
        await orAbort(sleep(100 + Math.random() * 400), this.signal);
        continue;
      }
      if (answer.status !== TOO_MANY_REQUESTS || refusals++ === MOST_REFUSALS) {
        guarded?.onRefusal?.();
        await this.assertNoDenial(path, refusal(request, answer.status, answer.body));
        return answer;
      }
      const seconds = Math.min(Number(answer.headers["retry-after"]) || 1, LONGEST_PAUSE_SECONDS);
      await orAbort(sleep(seconds * 1000), this.signal);
    }
  }

  private send(request: HttpRequest): Promise<Answer> {
    return this.bounded(`${request.method} ${request.path}`, async (signal) => {
      const response: IncomingMessage = await this.connection.send(request, signal);
      return { status: response.statusCode ?? 0, headers: response.headers, body: await buffer(response) };
    });
  }

  private async bounded<T>(what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const error = (seconds: number): Error =>
      new Unanswered(`${what} got no answer within ${seconds} s`, `no answer within ${seconds} s`);
    // Before the deadline begins, which is the server's.
    await this.connection.turn(this.signal);
    try {
      return await withDeadline({ patience: REQUEST_SECONDS, error, signal: this.signal }, work);
    } catch (cause) {
      this.signal.throwIfAborted();
      throw cause instanceof ApiError ? cause : new Unanswered(`${what} failed: ${messageOf(cause)}`, cause);
    }
  }
}
