import { z } from "zod";

/** What tells one breach of an invariant from another of the same symptom. Each symptom has the few that bear on it. */
export const factsSchema = z.record(z.string(), z.union([z.string(), z.boolean()]));
export type Facts = z.infer<typeof factsSchema>;

/** Such as "container: app, startupProbe: true". */
export function describeFacts(facts: Facts): string {
  return Object.entries(facts)
    .map(([name, value]) => `${name}: ${value}`)
    .join(", ");
}
