/** The busybox image that is on every node. Its registry does not exist. */
export const WORKLOAD_IMAGE = "nodeproof.test/busybox:1";
