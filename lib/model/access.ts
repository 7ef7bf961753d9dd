/** What a spec may do, from the least to the most. */
export const ACCESS_LEVELS = ["pods", "host", "exclusive"] as const;
/** What a spec may do: use `pods`, also read the `host`, or have an `exclusive` node. */
export type Access = (typeof ACCESS_LEVELS)[number];

export function allows(granted: Access, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(granted) >= ACCESS_LEVELS.indexOf(needed);
}
