import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createSecureContext, type SecureContext } from "node:tls";
import type { WebSocket } from "ws";
import { parse } from "yaml";

export interface HttpRequest {
  method: string;
  path: string;
  body?: unknown;
  contentType?: string;
}

/** A kubeconfig as kind writes it for one cluster. */
interface Kubeconfig {
  clusters: [{ cluster: { server: string; "certificate-authority-data": string } }];
  users: [{ user: { "client-certificate-data": string; "client-key-data": string } }];
}

/**
 * Kept-alive HTTPS to an API server. The official client is slow to load, shakes hands anew for each call, and escapes
 * the query of a proxied path.
 */
export class Connection {
  private readonly server: string;
  private readonly agent: Agent;

  private constructor(server: string, secureContext: SecureContext) {
    this.server = server;
    this.agent = new Agent({ keepAlive: true, secureContext });
  }

  static async open(kubeconfigFile: string): Promise<Connection> {
    const { clusters, users } = parse(await readFile(kubeconfigFile, "utf8")) as Kubeconfig;
    const [{ cluster }] = clusters;
    const [{ user }] = users;
    const secureContext = createSecureContext({
      ca: Buffer.from(cluster["certificate-authority-data"], "base64"),
      cert: Buffer.from(user["client-certificate-data"], "base64"),
      key: Buffer.from(user["client-key-data"], "base64"),
    });
    return new Connection(cluster.server, secureContext);
  }

  send(
    { method, path, body, contentType = "application/json" }: HttpRequest,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const headers =
      payload === undefined ? {} : { "content-type": contentType, "content-length": Buffer.byteLength(payload) };
    return new Promise((resolve, reject) => {
      request(this.server + path, { agent: this.agent, method, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }

  async webSocket(path: string, protocol: string): Promise<WebSocket> {
    const { WebSocket } = await import("ws");
    return new WebSocket(this.server.replace(/^https/, "wss") + path, protocol, { agent: this.agent });
  }
}
