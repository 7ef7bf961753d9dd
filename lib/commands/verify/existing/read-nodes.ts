import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { PlainObject } from "../../../base/objects.js";
import { redact } from "../../../base/redact.js";
import { isTransient, isUnauthorized, withoutRequest } from "../../../kube/api-error.js";
import { withQuery, type KubeApi } from "../../../kube/api.js";
import { KubeletEndpoints } from "../../../kubelet/endpoints.js";
import type { ListedNode } from "../../../providers/existing/nodes.js";

const REQUESTS_AT_ONCE = 10;
/** Before the second and last attempt at a node that is Ready. */
const PAUSE_MS = 500;

async function isGone(api: KubeApi, { id }: ListedNode): Promise<boolean> {
  const path = withQuery("/api/v1/nodes", { fieldSelector: `metadata.name=${id}` });
  return (await api.list(path).catch(() => undefined))?.length === 0;
}

/** Reads each node's /configz, a few at a time, and keeps only what `digest` makes of it. */
export async function readConfigs(
  api: KubeApi,
  nodes: ListedNode[],
  digest: (node: ListedNode, config: PlainObject) => void,
): Promise<{ unread: Map<string, string>; gone: string[] }> {
  const unread = new Map<string, string>();
  const gone: string[] = [];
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
      // An autoscaler removes nodes all the time. The last one stays an error, since nothing would be left to judge.
      if ((await isGone(api, node)) && gone.length + 1 < nodes.length) return void gone.push(node.id);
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
  return { unread, gone };
}
