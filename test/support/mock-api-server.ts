// A mock API server, for the harness's own error paths and for scale. No spec runs against it.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export type Handler = (url: URL, response: ServerResponse, request: IncomingMessage) => unknown;

export interface MockNode {
  name: string;
  labels?: Record<string, string>;
  info?: Record<string, string>;
  isReady?: boolean;
  taints?: { key: string; value?: string }[];
  address?: string;
  allocatable?: Record<string, string>;
  /** Other people's pods on it. */
  pods?: object[];
  /** When its kubelet started, as its metrics tell. */
  startedAt?: number;
  /** Its /configz, or the status with which the proxy fails. */
  config?: object | number;
}

export function answer(response: ServerResponse, status: number, body: object, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** An error as the API server gives its own. */
export function refuse(response: ServerResponse, code: number, message: string, more = {}): void {
  answer(response, code, { kind: "Status", status: "Failure", code, message, ...more });
}

export async function listen(server: Server): Promise<{ port: number; close: () => void }> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, close: () => void server.close().closeAllConnections() };
}

/** Writes a kubeconfig whose second context, which is the current one, leads to the cluster. */
export function writeKubeconfig(folder: string, cluster: object, user: object = { token: "mock-token" }): string {
  const file = join(folder, "kubeconfig");
  const config = {
    "current-context": "second",
    contexts: ["first", "second"].map((name) => ({ name, context: { cluster: name, user: name } })),
    clusters: [
      { name: "first", cluster: {} },
      { name: "second", cluster },
    ],
    users: [
      { name: "first", user: { tokenFile: "absent" } },
      { name: "second", user },
    ],
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

export async function serve(
  folder: string,
  handle: Handler,
  user?: object,
): Promise<{ kubeconfig: string; close: () => void }> {
  const server = createServer(
    (request, response) => void handle(new URL(request.url!, "http://mock"), response, request),
  );
  const { port, close } = await listen(server);
  return { kubeconfig: writeKubeconfig(folder, { server: `http://127.0.0.1:${port}` }, user), close };
}

function nodeObject({ name, labels, info, isReady = true, taints, address, allocatable }: MockNode): object {
  const usual = {
    kubeletVersion: "v1.34.3",
    containerRuntimeVersion: "containerd://2.1.4",
    osImage: "Debian",
    architecture: "amd64",
  };
  const conditions = [{ type: "Ready", status: isReady ? "True" : "Unknown", message: "it stopped posting" }];
  return {
    metadata: { name, labels },
    spec: { taints },
    status: {
      conditions,
      allocatable,
      addresses: address && [{ address }],
      nodeInfo: { ...usual, operatingSystem: "linux", ...info },
    },
  };
}

/** Serves a list of nodes in pages, and their /configz. */
export function nodesHandler(nodes: MockNode[]): Handler {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  return ({ pathname, searchParams }, response) => {
    const [, name] = /^\/api\/v1\/nodes\/([^/]+)\/proxy\/configz$/.exec(pathname) ?? [];
    const { config = {} } = byName.get(name ?? "") ?? {};
    if (name && typeof config === "number") return answer(response, config, { message: `no route to ${name}` });
    if (name) return answer(response, 200, { kubeletconfig: config });
    const pods = pathname === "/api/v1/pods" && byName.get(searchParams.get("fieldSelector")!.split("=")[1]!)?.pods;
    if (pods) return answer(response, 200, { items: pods });
    if (pathname !== "/api/v1/nodes") return answer(response, 403, { message: `${pathname} is forbidden: no role` });
    const [label, value] = searchParams.get("labelSelector")?.split("=") ?? [];
    const wanted = searchParams.get("fieldSelector")?.split("=")[1];
    const selected = nodes.filter(
      (node) =>
        (!label || (value !== undefined && node.labels?.[label] === value)) && node.name === (wanted ?? node.name),
    );
    const start = Number(searchParams.get("continue") ?? 0);
    const end = start + Number(searchParams.get("limit") ?? Infinity);
    const metadata = { continue: end < selected.length ? String(end) : "" };
    return answer(response, 200, { metadata, items: selected.slice(start, end).map(nodeObject) });
  };
}

/** Besides its nodes, it keeps namespaces and lets the probe's pod succeed. It forbids every other pod. */
export function clusterHandler(nodes: MockNode[]): Handler {
  const ofNodes = nodesHandler(nodes);
  const namespaces = new Map<string, object>();
  const probed = { phase: "Succeeded", containerStatuses: [{ state: { terminated: { message: "0-1\n0\n2\n" } } }] };
  return async (url, response, request) => {
    const [, name, path] = /^\/api\/v1\/nodes\/([^/]+)(.*)/.exec(url.pathname) ?? [];
    const node = nodes.find((each) => each.name === name);
    if (node && path === "") return answer(response, 200, nodeObject(node));
    if (node && path?.startsWith("/proxy/metrics"))
      return response.end(`process_start_time_seconds ${node.startedAt ?? 1e9}\n`);
    const [isOwn, namespace, rest] = /^\/api\/v1\/namespaces(?:\/([^/]+))?(.*)/.exec(url.pathname) ?? [];
    if (!isOwn) return ofNodes(url, response, request);
    if (url.searchParams.has("watch")) return response.writeHead(200).flushHeaders();
    if (request.method === "POST") {
      const made = JSON.parse(await text(request)) as { metadata: { name: string; generateName?: string } };
      if (!namespace) namespaces.set(made.metadata.name, made);
      const isForbidden = rest === "/pods" && made.metadata.generateName !== "probe-";
      return isForbidden
        ? refuse(response, 403, "no pods here")
        : answer(response, 201, { metadata: { name: "probe" } });
    }
    if (request.method === "DELETE" && !rest) namespaces.delete(namespace!);
    if (rest === "/pods/probe") return answer(response, 200, { status: probed });
    const run = /nodeproof\/run=(.*)/.exec(url.searchParams.get("labelSelector") ?? "")?.[1] ?? "";
    return answer(response, 200, {
      metadata: { resourceVersion: "1" },
      items: namespace ? [] : [...namespaces].flatMap(([name, made]) => (name.startsWith(run) ? [made] : [])),
    });
  };
}
