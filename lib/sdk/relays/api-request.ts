/** A request of the kubelet to the API server, in the words of RBAC. */
export interface ApiRequest {
  /** `get`, `list`, `watch`, `create`, `update`, `patch` or `delete`. */
  verb: string;
  /** Such as `pods/status`. It is the path of a request that names no resource. */
  resource: string;
  namespace?: string;
  /** Also that of a list or a watch of one object. A request to create an object has none. */
  name?: string;
  /** With its query. */
  path: string;
  /** The body, if it is JSON, as a patch is. The kubelet sends whole objects as protobuf. */
  body?: unknown;
}

const OF_A_RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+)(?:\/([^/]+))?)?/;
const VERBS: Record<string, string> = { POST: "create", PUT: "update" };

function jsonIn(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export function parseApiRequest(method: string, path: string, body: Buffer): ApiRequest {
  const [place = "", query] = path.split(/\?(.*)/s);
  const [, namespace, collection, name, subresource] = OF_A_RESOURCE.exec(place) ?? [];
  const parameters = new URLSearchParams(query);
  const reading = ["true", "1"].includes(parameters.get("watch") ?? "") ? "watch" : "list";
  return {
    verb: method === "GET" && collection && !name ? reading : (VERBS[method] ?? method.toLowerCase()),
    resource: collection ? [collection, subresource].filter(Boolean).join("/") : place,
    namespace,
    name: name ?? /(?:^|,)metadata\.name=([^,]+)/.exec(parameters.get("fieldSelector") ?? "")?.[1],
    path,
    body: jsonIn(body),
  };
}
