// What one run may ask of the user's cluster, however many nodes that has.

/** Each spec makes and removes a namespace, and the controller that removes them keeps up with about this many lanes. */
export const DEFAULT_LANES = 64;
export const MOST_LANES = 512;
/** Each has a pulse and is watched, even if it has only one spec. */
export const MOST_NODES = 32;
/** The pulse and the shell. The probe has ended before they start. */
export const HELPER_PODS = 2;
/** In a second. A lane's are those of its spec, and the run's own set nodes up, watch them and clean up. */
export const REQUESTS = { ofALane: 10, ofTheRun: 100 };
