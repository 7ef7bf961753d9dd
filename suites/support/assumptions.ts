import type { Requirements } from "nodeproof";

/** The spec is about a pod as a whole, such as its phase, so no container may be injected into it. */
export const OWN_CONTAINERS = { assumes: { pod: ["containers", "initContainers"] } } satisfies Requirements;

/** The spec is about a request or a limit that is not set, which a LimitRange would fill in. */
export const OWN_RESOURCES = { assumes: { pod: ["resources"] } } satisfies Requirements;

/** The spec is about modes, owners or groups, which an fsGroup of the cluster's choice would change. */
export const NO_FS_GROUP = { assumes: { pod: ["fsGroup", "supplementalGroups"] } } satisfies Requirements;

/** The spec needs a CPU limit to be enforced. */
export const CPU_QUOTA = { assumes: { kubelet: { cpuCFSQuota: true } } } satisfies Requirements;

/** The spec needs a node that has ephemeral storage as a resource. */
export const STORAGE_ISOLATION = {
  assumes: { kubelet: { localStorageCapacityIsolation: true } },
} satisfies Requirements;
