import type { KubeconfigChoice } from "../../kube/kubeconfig.js";
import { allows, type Access } from "../../model/access.js";
import type { ExistingNode, NodeSoftware } from "../../model/results.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { Room } from "./room.js";

export interface ExistingOptions {
  kubeconfig: KubeconfigChoice;
  /** A label selector, or "all". */
  nodes?: string;
  allowHostAccess?: boolean;
  /** Specs that the cluster keeps from running leave the run complete. */
  allowSkips?: boolean;
  /** For how many seconds marked pods stay on each tested node. */
  leavePodsFor?: number;
  /** Fields of /configz that `verify` does not compare. */
  ignoredFields?: string[];
  /** A Docker config file, or NAMESPACE/NAME of a Secret in the cluster. */
  pullSecret?: string;
}

/** A node of the user's cluster. */
export interface ExistingTarget {
  /** The node's name. */
  id: string;
  version: KubernetesVersion;
  node: ExistingNode;
  software: NodeSoftware;
  allocatable: Room;
  /** When the run was planned. */
  free: Room;
  /** The names of the images that the node says it has. */
  images: string[];
  /** Why it cannot be tested, although it was asked for. */
  unfit?: string;
}

export function grantedAccess({ allowHostAccess }: ExistingOptions): Access {
  return allowHostAccess ? "host" : "pods";
}

export function whyBeyondAccess(access: Access): string {
  return access === "host"
    ? "needs root on the node, which --allow-host-access gives"
    : "needs a node of its own, which only a cluster that nodeproof creates can give";
}

/** Why a spec is known not to run, before any node is asked. */
export function whyNotRun(
  { inapplicable, access }: { inapplicable?: string; access: Access },
  existing: ExistingOptions | undefined,
): string | undefined {
  return inapplicable ?? (existing && !allows(grantedAccess(existing), access) ? whyBeyondAccess(access) : undefined);
}
