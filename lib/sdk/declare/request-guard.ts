import { isPlainObject, type PlainObject } from "../../base/objects.js";
import type { RequestGuard } from "../../kube/api.js";
import type { HttpRequest } from "../../kube/connection.js";
import type { Access } from "../../model/access.js";
import { assertAccess } from "./grant.js";

/** With the most specs that share a node, this stays below the kubelet's default of 110 pods. */
const MOST_PODS = 12;

const IN_NAMESPACE = /^\/apis?\/(?:[^/]+\/)?v\w+\/namespaces\/([^/]+)\/([^/]+)(\/.*)?$/;
/** These are asked by POST, and store nothing. */
const REVIEW = /^\/apis\/(authentication|authorization)\.k8s\.io\/.*reviews$/;
const KUBELET_PATH = /^\/api\/v1\/nodes\/[^/]+\/proxy\/([^/]*)/;
const STREAM = /^\/[^/]+\/(exec|attach|portforward)$/;
const HOST_FIELDS = ["privileged", "hostPath", "hostPort", "hostPID", "hostIPC", "hostNetwork"];

type Need = [access: Access, what: string];

function objectsIn(value: unknown): PlainObject[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  return isPlainObject(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
}

/** What the pods in a manifest need, also those in a controller's template. */
function needsOfPods({ method, body }: HttpRequest, node: string): Need[] {
  return objectsIn(body).flatMap((object): Need[] => {
    // Data and labels may have such keys too, but their values are text.
    const field = HOST_FIELDS.find((name) => object[name] && typeof object[name] !== "string");
    const { containers, nodeName, priorityClassName } = object;
    const needs: Need[] = field ? [["host", `a pod with ${field}`]] : [];
    if (!Array.isArray(containers)) return needs;
    if (nodeName !== node && (method === "POST" || nodeName !== undefined))
      needs.push(["exclusive", "a pod that is not bound to the spec's node"]);
    if (typeof priorityClassName === "string" && priorityClassName.startsWith("system-"))
      needs.push(["exclusive", "a pod that may preempt others"]);
    return needs;
  });
}

/** Holds the requests of a spec that shares its node to its namespace, its node and its access. */
export function requestGuard(access: Access, own: { namespace: string; node: string }): RequestGuard | undefined {
  if (access === "exclusive") return undefined;
  let pods = 0;
  return (request) => {
    const { method } = request;
    const { pathname } = new URL(request.path, "https://server");
    const [, namespace, resource, rest = ""] = IN_NAMESPACE.exec(pathname) ?? [];
    const isWrite = method !== "GET" && !REVIEW.test(pathname);
    const isPrivate = /\/secrets(\/|$)/.test(pathname) || (resource === "pods" && STREAM.test(rest));
    const needs = isWrite ? needsOfPods(request, own.node) : [];
    if ((isWrite || isPrivate) && (namespace !== own.namespace || ["status", "finalize"].includes(resource ?? "")))
      needs.push(["exclusive", `${method} ${pathname}, which is outside the spec's namespace,`]);
    const endpoint = KUBELET_PATH.exec(pathname)?.[1] ?? "";
    if (["logs", "containerLogs"].includes(endpoint)) needs.push(["host", `the kubelet's /${endpoint}`]);
    if (resource === "pods" && method === "POST" && rest === "" && ++pods > MOST_PODS)
      needs.push(["exclusive", `having more than ${MOST_PODS} pods`]);
    if (resource === "pods" && method === "DELETE") pods = Math.max(0, pods - 1);
    for (const [needed, what] of needs) assertAccess(access, needed, what);
  };
}
