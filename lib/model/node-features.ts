/** What a Node's status may declare of its runtime, by the API's own names. */
export const NODE_FEATURES = ["userNamespaces", "recursiveReadOnlyMounts", "supplementalGroupsPolicy"] as const;

export type NodeFeatures = Partial<Record<(typeof NODE_FEATURES)[number], boolean>>;
