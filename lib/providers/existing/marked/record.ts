// The cluster itself remembers its marked pods, so the later run needs no folder of the earlier one.
import type { NodeObject } from "../../../kube/objects.js";
import type { NodeState } from "../../../model/marked-pods.js";

/** A ConfigMap with one key for each pod. */
export const RECORD = "marked-pods";
export const CONTAINER = "main";
/** Whose two pods each fit into that ConfigMap, even with the longest names. */
export const MOST_MARKED_NODES = 500;

export function recordPath(namespace: string): string {
  return `/api/v1/namespaces/${namespace}/configmaps/${RECORD}`;
}

export function stateOf({ metadata, status }: NodeObject): NodeState {
  const { bootID = "", kubeletVersion = "", containerRuntimeVersion = "" } = status?.nodeInfo ?? {};
  return {
    uid: metadata?.uid ?? "",
    bootId: bootID,
    kubelet: kubeletVersion.replace(/^v/, ""),
    runtime: containerRuntimeVersion.replace("://", " "),
  };
}
