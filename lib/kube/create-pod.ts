import { poll } from "../base/poll.js";
import type { KubeApi } from "./api.js";
import type { Pod } from "./objects.js";

/** A new namespace refuses pods until a controller has given it a service account. */
export function createPod(api: KubeApi, namespace: string, manifest: Pod): Promise<Pod> {
  return poll(() => api.create<Pod>(`/api/v1/namespaces/${namespace}/pods`, manifest), {
    patience: 60,
    signal: api.signal,
    isPending: ({ message }) => /serviceaccount "default" not found|No API token found/.test(message),
  });
}
