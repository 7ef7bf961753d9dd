import { KubeletError } from "../base/errors.js";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import { poll } from "../base/poll.js";
import { ApiError, isTransient, KubeletServerError, NOT_FOUND, SERVER_ERROR } from "../kube/api-error.js";
import type { KubeApi } from "../kube/api.js";
import { Scrape } from "./scrape.js";
import { rememberHeaders } from "../kube/secrets.js";
import type { Summary } from "./summary.js";

/** A path at which the kubelet serves metrics, such as "/metrics/cadvisor". */
export type MetricsEndpoint = "/metrics" | `/metrics/${string}`;

/** How the Prometheus client begins its answer when a collector is wrong, as with a duplicate series. */
const COLLECTOR_ERROR = /An error has occurred (while serving metrics|during metrics)/;

/** The API server's own errors, such as the 404 of a node that is gone, are a Status. */
function isPlain(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status && !error.body;
}

/** A kubelet's HTTP endpoints, read through the API server's node proxy. */
export class KubeletEndpoints {
  readonly name: string;
  readonly api: KubeApi;
  /** The last answer of each endpoint, kept as evidence. */
  readonly lastAnswers: Map<string, string> = new Map();

  constructor(api: KubeApi, nodeName: string) {
    this.api = api;
    this.name = nodeName;
  }

  /** Any kubelet path, with its query. */
  async text(path: string): Promise<string> {
    const answer = await this.peek(path);
    this.lastAnswers.set(path, answer);
    return answer;
  }

  /** The same, and not kept as evidence. */
  async peek(path: string): Promise<string> {
    try {
      return await this.proxied(path);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (COLLECTOR_ERROR.test(error.words ?? ""))
        throw new KubeletError(`the kubelet fails to serve ${path}: ${error.message}`);
      if (isPlain(error, NOT_FOUND)) throw new KubeletError(`the kubelet does not serve ${path}`);
      if (isPlain(error, SERVER_ERROR) && (await this.failsAlone(path))) throw new KubeletServerError(path, error);
      throw error;
    }
  }

  private proxied(path: string): Promise<string> {
    return this.api.text(`/api/v1/nodes/${this.name}/proxy${path}`);
  }

  /** A gateway in front of the API server gives a plain 500 too, but for a moment, or on every path. */
  private async failsAlone(path: string): Promise<boolean> {
    const errorOf = (asked: string): Promise<unknown> =>
      this.proxied(asked).then(
        () => undefined,
        (error: unknown) => error,
      );
    const other = path.startsWith("/healthz") ? "/configz" : "/healthz";
    return !(await errorOf(other)) && isPlain(await errorOf(path), SERVER_ERROR);
  }

  async metrics(endpoint: MetricsEndpoint = "/metrics"): Promise<Scrape> {
    return new Scrape(endpoint, await this.text(endpoint));
  }

  async summary(options: { onlyCpuAndMemory?: boolean } = {}): Promise<Summary> {
    const query = options.onlyCpuAndMemory ? "?only_cpu_and_memory=true" : "";
    const summary = JSON.parse(await this.text(`/stats/summary${query}`)) as Summary;
    // Go writes an empty list as null.
    return { ...summary, pods: summary.pods ?? [] };
  }

  /** Like `configz`, over a moment in which the API server or its way to the kubelet is down. */
  patientConfigz(patience: number): Promise<PlainObject> {
    return poll(() => this.configz(), { patience, intervalMs: 2000, signal: this.api.signal, isPending: isTransient });
  }

  /** The configuration that the kubelet runs with. */
  async configz(): Promise<PlainObject> {
    const { kubeletconfig } = JSON.parse(await this.text("/configz")) as { kubeletconfig?: unknown };
    if (!isPlainObject(kubeletconfig)) throw new KubeletError("/configz holds no kubeletconfig");
    rememberHeaders(kubeletconfig);
    return kubeletconfig;
  }
}
