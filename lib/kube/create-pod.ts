import { pace } from "../base/pace.js";
import { poll } from "../base/poll.js";
import { ApiError, FORBIDDEN } from "./api-error.js";
import type { KubeApi } from "./api.js";
import type { Pod } from "./objects.js";

const DEFAULTS_SECONDS = 5;
/** Its Status differs from that of a policy's refusal in nothing but its message. */
const NAMESPACE_IS_NEW = 'serviceaccount "default" not found';

/** A new namespace refuses pods until controllers have given it a service account and its token. */
function mayPass(error: Error): boolean {
  if (!(error instanceof ApiError) || !error.body) return false;
  const { reason, message = "" } = error.body;
  return reason === "ServerTimeout" || (error.status === FORBIDDEN && message.includes(NAMESPACE_IS_NEW));
}

/** The API server may know a new namespace's quota a moment before the LimitRange whose defaults satisfy it. */
function lacksDefaults(error: Error): boolean {
  return error instanceof ApiError && error.status === FORBIDDEN && /failed quota: .* must specify/.test(error.message);
}

export function createPod(api: KubeApi, namespace: string, manifest: Pod): Promise<Pod> {
  const defaultsDueAt = Date.now() + pace.ms(DEFAULTS_SECONDS);
  return poll(() => api.create<Pod>(`/api/v1/namespaces/${namespace}/pods`, manifest), {
    patience: 60,
    signal: api.signal,
    isPending: (error) => mayPass(error) || (lacksDefaults(error) && Date.now() < defaultsDueAt),
  });
}
