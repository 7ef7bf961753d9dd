import type { IncomingMessage } from "node:http";
import { Agent, request, type RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";

export interface HttpRequest {
  method: string;
  path: string;
  body?: unknown;
  contentType?: string;
}

/**
 * Kept-alive HTTPS to an API server. The generated client shakes hands anew for each call and escapes the query of a
 * proxied path, and polling needs neither.
 */
export class Connection {
  readonly kubeConfig: KubeConfig;
  private readonly server: string;
  private readonly options: RequestOptions;

  private constructor(kubeConfig: KubeConfig, options: RequestOptions) {
    this.kubeConfig = kubeConfig;
    this.server = kubeConfig.getCurrentCluster()?.server ?? "";
    this.options = { ...options, agent: new Agent({ keepAlive: true }) };
  }

  static async open(kubeconfigFile: string): Promise<Connection> {
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromFile(kubeconfigFile);
    const options: RequestOptions = {};
    await kubeConfig.applyToHTTPSOptions(options);
    return new Connection(kubeConfig, options);
  }

  send(
    { method, path, body, contentType = "application/json" }: HttpRequest,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const headers =
      payload === undefined ? {} : { "content-type": contentType, "content-length": Buffer.byteLength(payload) };
    return new Promise((resolve, reject) => {
      request(this.server + path, { ...this.options, method, headers, signal }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }
}
