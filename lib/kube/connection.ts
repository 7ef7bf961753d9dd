import { AsyncLocalStorage } from "node:async_hooks";
import { request as plainRequest, type IncomingMessage } from "node:http";
import { request as secureRequest, type RequestOptions } from "node:https";
import type * as Client from "@kubernetes/client-node";
import { errorCode, messageOf } from "../base/errors.js";
import { UNAUTHORIZED } from "./api-error.js";
import { SignInError } from "./credential.js";
import type { KeptAliveConfig } from "./kept-alive-config.js";
import { loadKubeconfig, type KubeconfigChoice } from "./kubeconfig.js";
import { Throttle } from "./throttle.js";

export interface HttpRequest {
  method: string;
  path: string;
  body?: unknown;
  contentType?: string;
  accept?: string;
}

const opened: Map<string, Promise<Connection>> = new Map();

/** Loading the official client takes a second, which a command that asks no cluster is spared. */
export function loadClient(): Promise<[typeof Client, { KeptAliveConfig: typeof KeptAliveConfig }]> {
  return Promise.all([import("@kubernetes/client-node"), import("./kept-alive-config.js")]);
}

/** The way to one API server, with the official client's credentials. */
export class Connection {
  readonly client: typeof Client;
  readonly config: KeptAliveConfig;
  readonly throttle: Throttle = new Throttle();
  /** Runs work as no spec's own: sockets and credential plugins serve every spec of the process. */
  readonly shared: <T>(work: () => T) => T = AsyncLocalStorage.snapshot();

  private constructor(client: typeof Client, config: KeptAliveConfig) {
    this.client = client;
    this.config = config;
  }

  /** A process has one connection for each context. */
  static open(choice: KubeconfigChoice): Promise<Connection> {
    const connect = async (): Promise<Connection> => {
      const loaded = await loadKubeconfig(choice);
      const [client, { KeptAliveConfig }] = await loadClient();
      return new Connection(client, new KeptAliveConfig(loaded));
    };
    const key = JSON.stringify([choice.file, choice.context]);
    if (!opened.has(key)) opened.set(key, connect());
    return opened.get(key)!;
  }

  get server(): string {
    return this.config.getCurrentCluster()!.server;
  }

  /** Waits until the next request may be sent. */
  turn(signal: AbortSignal): Promise<void> {
    return this.shared(() => this.throttle.turn(signal));
  }

  /** Adds the credentials, and the agent that keeps the connections. */
  async authorize(options: RequestOptions): Promise<void> {
    await this.shared(() => this.config.applyToHTTPSOptions(options)).catch((error: unknown) => {
      if (error instanceof SignInError) throw error;
      throw new SignInError(`the kubeconfig gives no credentials: ${messageOf(error)}`, "Mend it, or sign in again.");
    });
  }

  /** The client's typed calls escape the query of a proxied path and cannot stream, so this sends a request as it is. */
  send(request: HttpRequest, signal: AbortSignal): Promise<IncomingMessage> {
    return this.shared(async () => {
      const response = await this.sendOnce(request, signal);
      if (response.statusCode !== UNAUTHORIZED) return response;
      response.resume();
      this.config.forgetCredentials();
      return this.sendOnce(request, signal);
    });
  }

  private async sendOnce(request: HttpRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, body, contentType = "application/json", accept } = request;
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const headers = {
      ...(accept && { accept }),
      ...(payload !== undefined && { "content-type": contentType, "content-length": Buffer.byteLength(payload) }),
    };
    const options: RequestOptions = { method, headers, signal };
    await this.authorize(options);
    return new Promise((resolve, reject) => {
      const start = this.server.startsWith("https:") ? secureRequest : plainRequest;
      const sent = start(this.server + path, options, resolve);
      sent.end(payload).on("error", (error) => {
        // The server may close an idle connection just as it is used again.
        const isStale = sent.reusedSocket && errorCode(error) === "ECONNRESET" && method === "GET";
        if (isStale) resolve(this.sendOnce(request, signal));
        else reject(error);
      });
    });
  }
}
