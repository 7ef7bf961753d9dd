/** The node itself remembers its first files and what specs have changed, so that any process can restore it. */
export const MEMORY = "/kind/nodeproof";

/** Is there from the start of a spec's reboot until the node has its own boot id again. */
export const REBOOTED = `${MEMORY}/rebooted`;

/** The Node object from before a spec changed or deleted it. */
export const FORMER_NODE = `${MEMORY}/node.json`;

/** In a tmpfs, so that a restart of the node removes it. */
export const TAKEN_OVER = "/run/nodeproof-lane";
