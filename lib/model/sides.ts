// The two sides of a qualification, as they take turns on one node.
import { z } from "zod";
import { markedFateSchema } from "./marked-pods.js";

export const SIDE_NAMES = ["baseline", "candidate"] as const;
export type SideName = (typeof SIDE_NAMES)[number];

export const sidePartSchema = z.enum(["kubelet", "runtime", "config"]);
export type SidePart = z.infer<typeof sidePartSchema>;

const sideSchema = z.object({ label: z.string(), version: z.string() });

export const bothSidesSchema = z.object({
  baseline: sideSchema,
  candidate: sideSchema,
  /** As a node showed. */
  differIn: z.array(sidePartSchema).optional(),
});
export type BothSidesRecord = z.infer<typeof bothSidesSchema>;

/** A container that ran before a kubelet took over, and did not outlast its first syncs. */
export const restartSchema = z.object({
  pod: z.string(),
  container: z.string(),
  /** The kubelet's own words, if it gave any. */
  cause: z.string().optional(),
  /** The pod has failed, so the container does not come back. */
  isFinal: z.boolean().optional(),
});
export type Restart = z.infer<typeof restartSchema>;

export const takeoverSchema = z.object({
  /** The side that took over, if it was one. */
  by: z.enum(SIDE_NAMES).optional(),
  running: z.number(),
  restarts: z.array(restartSchema),
});
/** What became of a spec's running containers when another kubelet took them over. */
export type Takeover = z.infer<typeof takeoverSchema>;

/** What a qualification knows of the change from the one side to the other. */
export const upgradeSchema = z.object({
  /** The ids of the runs that had both sides on one cluster. */
  runs: z.array(z.string()),
  /** Why no pod was seen through the change, if none was. */
  untested: z.string().optional(),
  /** The version of that cluster's control plane. */
  controlPlane: z.string().optional(),
  differIn: z.array(sidePartSchema).optional(),
  /** Across minors upstream demands a drain, so a restart is a fact and no fault. */
  acrossMinors: z.boolean().optional(),
  /** How many containers ran when the candidate took over. */
  running: z.number().optional(),
  /** How many ran when the baseline took over again. */
  rolledBack: z.number().optional(),
  /** On an existing cluster: what became of the pods that the baseline's run left. */
  marked: z.array(markedFateSchema).optional(),
  /** `to` is the side that took over, so "baseline" is the rollback. */
  restarts: z.array(restartSchema.extend({ to: z.enum(SIDE_NAMES) })).optional(),
});
export type Upgrade = z.infer<typeof upgradeSchema>;
