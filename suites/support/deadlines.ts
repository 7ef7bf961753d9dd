/** The deadline of a wait that includes a pod's start, which takes up to a minute on a busy host. */
export const WITH_START = { within: 120 } as const;
