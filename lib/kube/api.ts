import type { IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { withDeadline } from "../base/abort.js";
import { messageOf } from "../base/errors.js";
import type { ExecResult } from "../base/exec.js";
import { ApiError } from "./api-error.js";
import type { Connection, HttpRequest } from "./connection.js";
import { execInPod, type ExecTarget } from "./pod-exec.js";
import { rememberSecretObject, rememberVariables } from "./secrets.js";

const REQUEST_SECONDS = 30;
const SECRETS_PATH = /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets\b/;

function statusMessage(body: string): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? body;
  } catch {
    return body.trim();
  }
}

/** The Kubernetes API by path, such as /api/v1/nodes/NAME. Every call ends with the signal that it was made under. */
export class KubeApi {
  readonly signal: AbortSignal;
  private readonly connection: Connection;
  private readonly timeoutScale: number;

  constructor(connection: Connection, signal: AbortSignal, timeoutScale = 1) {
    this.connection = connection;
    this.signal = signal;
    this.timeoutScale = timeoutScale;
  }

  text(path: string): Promise<string> {
    return this.request({ method: "GET", path });
  }

  get<T>(path: string): Promise<T> {
    return this.json({ method: "GET", path });
  }

  /** Like `get`, but undefined when there is no such object. */
  async find<T>(path: string): Promise<T | undefined> {
    try {
      return await this.get<T>(path);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path)).items;
  }

  create<T>(collection: string, body: object): Promise<T> {
    return this.json({ method: "POST", path: collection, body });
  }

  /** Applies a JSON merge patch. */
  patch<T>(path: string, body: object): Promise<T> {
    return this.json({ method: "PATCH", path, body, contentType: "application/merge-patch+json" });
  }

  /** Deletes an object or a collection. One that is already gone is no error. */
  async delete(path: string, gracePeriodSeconds?: number): Promise<void> {
    try {
      await this.request({
        method: "DELETE",
        path,
        body: { kind: "DeleteOptions", apiVersion: "v1", gracePeriodSeconds },
      });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    }
  }

  /** Yields each state of one object after the given resource version. */
  async *watch<T>(collection: string, name: string, resourceVersion: string): AsyncGenerator<T> {
    const query = new URLSearchParams({ watch: "true", fieldSelector: `metadata.name=${name}`, resourceVersion });
    const response = await this.open({ method: "GET", path: `${collection}?${query.toString()}` }, this.signal);
    for await (const line of createInterface({ input: response })) {
      const event = JSON.parse(line) as { type: string; object: T };
      if (event.type === "ERROR") throw new ApiError(`the watch on ${name} failed: ${JSON.stringify(event.object)}`);
      yield event.object;
    }
    throw new ApiError(`the watch on ${name} was cut off`);
  }

  exec(target: ExecTarget, command: string[]): Promise<ExecResult> {
    return this.bounded(`exec in ${target.pod}`, (signal) => execInPod(this.connection, target, command, signal));
  }

  private async json<T>(request: HttpRequest): Promise<T> {
    return JSON.parse(await this.request(request)) as T;
  }

  private async request(request: HttpRequest): Promise<string> {
    const { method, path } = request;
    // Outside the call, so that a body that is no JSON is the caller's error, and not the API server's.
    const body: unknown = request.body === undefined ? undefined : JSON.parse(JSON.stringify(request.body));
    const isSecret = SECRETS_PATH.test(path);
    if (isSecret) rememberSecretObject(body);
    rememberVariables(body);
    const answer = await this.bounded(`${method} ${path}`, async (signal) => text(await this.open(request, signal)));
    if (isSecret) rememberSecretObject(JSON.parse(answer));
    return answer;
  }

  private async open(request: HttpRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const response = await this.connection.send(request, signal);
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    throw new ApiError(
      `${request.method} ${request.path} answered ${status}: ${statusMessage(await text(response))}`,
      status,
    );
  }

  private async bounded<T>(what: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const seconds = REQUEST_SECONDS * this.timeoutScale;
    const error = (): Error => new ApiError(`${what} got no answer within ${seconds} s`);
    try {
      return await withDeadline({ ms: seconds * 1000, error, signal: this.signal }, work);
    } catch (cause) {
      this.signal.throwIfAborted();
      throw cause instanceof ApiError ? cause : new ApiError(`${what} failed: ${messageOf(cause)}`);
    }
  }
}
