// Pods that a run leaves on an existing cluster, so that a later one can tell what the user's own upgrade did to them.
import { z } from "zod";
import { KubernetesVersion } from "./version.js";

const nodeStateSchema = z.object({ uid: z.string(), bootId: z.string(), kubelet: z.string(), runtime: z.string() });
export type NodeState = z.infer<typeof nodeStateSchema>;

export const markedPodSchema = z.object({
  namespace: z.string(),
  name: z.string(),
  uid: z.string(),
  containerId: z.string(),
  /** When it ends by itself. */
  until: z.string(),
  node: z.string(),
  before: nodeStateSchema,
});
export type MarkedPod = z.infer<typeof markedPodSchema>;

export const markedFateSchema = markedPodSchema.extend({
  /** "removed" is what a drain does. "unknown" is for a node that is not Ready, whose pods' statuses may be old. */
  fate: z.enum(["kept", "restarted", "ended", "evicted", "removed", "expired", "unknown"]),
  /** The cluster's own words, if it still has any. */
  cause: z.string().optional(),
  /** Absent if the node is gone. */
  after: nodeStateSchema.optional(),
});
export type MarkedFate = z.infer<typeof markedFateSchema>;

/** What has happened to a marked pod's node. A "patch" is any other kubelet of the same minor, or another runtime. */
export function changeOf({ before, after }: MarkedFate): "none" | "patch" | "minor" | "reboot" | "replaced" {
  if (after?.uid !== before.uid) return "replaced";
  if (after.bootId !== before.bootId) return "reboot";
  const [was, is] = [before, after].map(({ kubelet }) => KubernetesVersion.parse(kubelet)?.series ?? kubelet);
  if (was !== is) return "minor";
  return before.kubelet === after.kubelet && before.runtime === after.runtime ? "none" : "patch";
}
