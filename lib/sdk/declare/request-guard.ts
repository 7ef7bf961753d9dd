import { posix } from "node:path";
import { unescape } from "node:querystring";
import { isPlainObject, type PlainObject } from "../../base/objects.js";
import type { RequestGuard } from "../../kube/api.js";
import type { HttpRequest } from "../../kube/connection.js";
import type { Access } from "../../model/access.js";
import { assertAccess } from "./grant.js";

/** With the most specs that share a node, this stays below the kubelet's default of 110 pods. */
export const MOST_PODS = 12;

const IN_NAMESPACE = /^\/apis?\/(?:[^/]+\/)?v\w+\/namespaces\/([^/]+)\/([^/]+)(\/.*)?$/;
/** These are asked by POST, and store nothing. */
const REVIEW = /^\/apis\/(authentication|authorization)\.k8s\.io\/.*reviews$/;
const KUBELET_PATH = /^\/api\/v1\/nodes\/[^/]+\/proxy\/([^/?]*)/;
/** With these a GET reads the node's files, or enters any pod. */
const KUBELET_ENDPOINTS: Map<string, Access> = new Map([
  ["logs", "host"],
  ["containerLogs", "host"],
  ["exec", "exclusive"],
  ["attach", "exclusive"],
  ["portForward", "exclusive"],
]);
const STREAM = /^\/[^/]+\/(exec|attach|portforward)$/;
const HOST_FIELDS = ["privileged", "hostPath", "hostPort", "hostPID", "hostIPC", "hostNetwork"];
const TOO_MANY_PODS: Need = ["exclusive", `having more than ${MOST_PODS} pods`];

type Need = [access: Access, what: string];

function objectsIn(value: unknown): PlainObject[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  return isPlainObject(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
}

/** The path as the server reads it. A typed client escapes the slashes of a proxied one. */
function pathOf({ path }: HttpRequest): string {
  return posix.normalize(unescape(path.replace(/[?#].*/s, ""))).replace(/(?<=.)\/$/, "");
}

/** A JSON patch, which a typed client sends by default, names each field in a path. */
function manifestOf({ body }: HttpRequest): unknown {
  if (!Array.isArray(body)) return body;
  return body.filter(isPlainObject).map(({ op, path, value }) => {
    const keys = String(path).split("/").slice(1);
    return op === "test" ? undefined : keys.reduceRight((inner, key): unknown => ({ [key]: inner }), value);
  });
}

/** What the pods in a manifest need, also those in a controller's template. */
function needsOfPods(manifest: unknown, node: string, isNew: boolean): Need[] {
  return objectsIn(manifest).flatMap((object): Need[] => {
    // Data and labels may have such keys too, but their values are text.
    const field = HOST_FIELDS.find((name) => object[name] && typeof object[name] !== "string");
    const needs: Need[] = field ? [["host", `a pod with ${field}`]] : [];
    if (!isPlainObject(object.spec)) return needs;
    const { containers, nodeName, priorityClassName, replicas, parallelism } = object.spec;
    if (nodeName !== node && (nodeName !== undefined || (isNew && Array.isArray(containers))))
      needs.push(["exclusive", "a pod that is not bound to the spec's node"]);
    if (typeof priorityClassName === "string" && priorityClassName.startsWith("system-"))
      needs.push(["exclusive", "a pod that may preempt others"]);
    return Number(replicas ?? parallelism) > MOST_PODS ? [...needs, TOO_MANY_PODS] : needs;
  });
}

/** Holds the requests of a spec that shares its node to its namespace, its node and its access. */
export function requestGuard(access: Access, own: { namespace: string; node: string }): RequestGuard | undefined {
  if (access === "exclusive") return undefined;
  let pods = 0;
  return (request) => {
    const { method, contentType } = request;
    const path = pathOf(request);
    const [, namespace, resource, rest = ""] = IN_NAMESPACE.exec(path) ?? [];
    const isWrite = method !== "GET" && !REVIEW.test(path);
    const isPrivate = /\/secrets(\/|$)/.test(path) || (resource === "pods" && STREAM.test(rest));
    const depth = rest.split("/").length - 1;
    // Server-side apply creates what is not there.
    const isNew = method === "POST" ? depth === 0 : depth === 1 && contentType?.includes("apply-patch") === true;
    const needs = isWrite ? needsOfPods(manifestOf(request), own.node, isNew) : [];
    if ((isWrite || isPrivate) && (namespace !== own.namespace || ["status", "finalize"].includes(resource ?? "")))
      needs.push(["exclusive", `${method} ${path}, which is outside the spec's namespace,`]);
    const endpoint = KUBELET_PATH.exec(path)?.[1] ?? "";
    needs.push([KUBELET_ENDPOINTS.get(endpoint) ?? "pods", `the kubelet's /${endpoint}`]);

    const removed =
      method === "DELETE" ? Math.min(pods, depth === 0 && !request.path.includes("Selector=") ? pods : 1) : 0;
    const added = resource === "pods" ? Number(isNew) - removed : 0;
    if (pods + added > MOST_PODS) needs.push(TOO_MANY_PODS);
    for (const [needed, what] of needs) assertAccess(access, needed, what);
    pods += added;
    return { onRefusal: () => void (pods -= added) };
  };
}
