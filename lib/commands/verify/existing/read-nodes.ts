import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { PlainObject } from "../../../base/objects.js";
import { redact } from "../../../base/redact.js";
import { isTransient, isUnauthorized, withoutRequest } from "../../../kube/api-error.js";
import type { KubeApi } from "../../../kube/api.js";
import { KubeletEndpoints } from "../../../kubelet/endpoints.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";

const REQUESTS_AT_ONCE = 10;
/** Before the second and last attempt at a node that is Ready. */
const PAUSE_MS = 500;

/** Reads each node's /configz, a few at a time, and keeps only what `digest` makes of it. */
export async function readConfigs(
  api: KubeApi,
  nodes: ListedNode[],
  digest: (node: ListedNode, config: PlainObject) => void,
): Promise<Map<string, string>> {
  const unread = new Map<string, string>();
  const read = async (node: ListedNode): Promise<void> => {
    api.signal.throwIfAborted();
    try {
      const endpoints = new KubeletEndpoints(api, node.id);
      const config = await endpoints.configz().catch(async (error: unknown) => {
        if (!isTransient(error) || node.notReady) throw error;
        await sleep(PAUSE_MS, undefined, { signal: api.signal });
        return endpoints.configz();
      });
      digest(node, config);
    } catch (error) {
      api.signal.throwIfAborted();
      // No other node would fare better.
      if (isUnauthorized(error)) throw error;
      // Without its name, so that nodes with one cause are told together.
      unread.set(
        node.id,
        redact(withoutRequest(error)).replaceAll(node.id, "NODE").slice(0, 400) +
          (node.notReady ? " (it is not Ready)" : ""),
      );
    }
  };
  const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  await queue.addAll(nodes.map((node) => () => read(node))).finally(() => queue.clear());
  return unread;
}
