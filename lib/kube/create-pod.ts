import { poll } from "../base/poll.js";
import { ApiError, FORBIDDEN } from "./api-error.js";
import type { KubeApi } from "./api.js";
import type { Pod } from "./objects.js";

/** The Status of these two differs from that of a policy's refusal in nothing but its message. */
const NAMESPACE_IS_NEW = /serviceaccount "default" not found|status unknown for quota/;

/** A new namespace refuses pods until controllers have given it a service account, its token and a quota's status. */
function mayPass(error: Error): boolean {
  if (!(error instanceof ApiError) || !error.body) return false;
  const { reason, details, message = "" } = error.body;
  // Two pods can race for one quota.
  if (reason === "Conflict") return details?.kind === "resourcequotas";
  return reason === "ServerTimeout" || (error.status === FORBIDDEN && NAMESPACE_IS_NEW.test(message));
}

export function createPod(api: KubeApi, namespace: string, manifest: Pod): Promise<Pod> {
  return poll(() => api.create<Pod>(`/api/v1/namespaces/${namespace}/pods`, manifest), {
    patience: 60,
    signal: api.signal,
    isPending: mayPass,
  });
}
