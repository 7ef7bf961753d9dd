/** The busybox image that is on every kind node. Its registry does not exist. */
export const WORKLOAD_IMAGE = "nodeproof.test/busybox:1";
/** The same files as an image of its own, for a pod to change to. */
export const OTHER_WORKLOAD_IMAGE = "nodeproof.test/busybox:2";

/** The user of an unprivileged pod, unless its namespace has a range of its own. */
export const NOBODY = 65534;

/** How the nodes of an existing cluster get the workload. */
export interface Workload {
  image: string;
  pullPolicy: "Never" | "IfNotPresent";
  /** The name of a Secret that each of the run's namespaces has. */
  pullSecret?: string;
  /** The user to run as, where the namespace has a range of them. */
  user?: number;
}
