import { z } from "zod";

const unitSchema = z.enum(["count", "bytes", "seconds"]);
export type Unit = z.infer<typeof unitSchema>;

export const measureSchema = z.object({
  /** The same in every run, such as "API writes for each pod". */
  name: z.string(),
  unit: unitSchema,
  /** One for each round. */
  values: z.array(z.number().nonnegative()),
  /** Whose rounds these are, in a spec that has both sides. The nth rounds of the two were played back to back. */
  side: z.enum(["baseline", "candidate"]).optional(),
  /** The largest difference that the way of measuring can make by itself, as one tick of a clock does. */
  resolution: z.number().nonnegative().optional(),
  /** The host's load changes it, as it does a time. */
  dependsOnLoad: z.boolean().optional(),
  /** What it consists of, such as the goroutines of each stack. */
  parts: z.array(z.object({ name: z.string(), values: z.array(z.number()) })).optional(),
});
/** A figure that a spec measured in each of its rounds, for `node.measure`. */
export type Measure = z.infer<typeof measureSchema>;

/** An estimate, and the interval that holds the true value in 99 of 100 qualifications. */
const estimateSchema = z.object({ value: z.number(), low: z.number(), high: z.number() });
export type Estimate = z.infer<typeof estimateSchema>;

/** One measure on the two sides of a qualification. */
export const costSchema = measureSchema.pick({ name: true, unit: true, dependsOnLoad: true }).extend({
  /** The id of the spec that measured it. */
  spec: z.string(),
  baseline: z.array(z.number()),
  candidate: z.array(z.number()),
  /** The candidate's over the baseline's. Absent where the baseline's is zero. */
  ratio: estimateSchema.optional(),
  /** The ratio that the whole interval must exceed for a rise. */
  limit: z.number().optional(),
  change: z.enum(["rose", "fell", "none"]),
  /** The parts that account for most of a change, and by how much each changed. */
  causes: z.array(z.object({ name: z.string(), by: z.number() })).optional(),
});
export type Cost = z.infer<typeof costSchema>;
