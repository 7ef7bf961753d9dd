import { z } from "zod";
import { costSchema } from "./cost.js";
import { upgradeSchema } from "./sides.js";

/** In the order in which reports list them. */
export const findingKindSchema = z.enum([
  "regression",
  "loss",
  "costlier",
  "doubt",
  "fix",
  "cheaper",
  "failing",
  "unstable",
  "retired",
  "deprecation",
  "default",
  "addition",
  "remark",
]);
export type FindingKind = z.infer<typeof findingKindSchema>;

/** One difference between baseline and candidate, or one reason to doubt the comparison. */
export const findingSchema = z.object({
  kind: findingKindSchema,
  /** Stable, so that an acceptance file can name it: "metric /metrics kubelet_running_pods". */
  name: z.string(),
  detail: z.string(),
  /** The id of the spec, or of the breach, that it is about. */
  spec: z.string().optional(),
  /** The user's reason for accepting it. */
  accepted: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

const sideSchema = z.object({ label: z.string(), runs: z.array(z.string()) });

/** One way in which the two sides were set up differently, such as their runtime. It has no effect on the verdict. */
const differenceSchema = z.object({ what: z.string(), baseline: z.string(), candidate: z.string() });
export type Difference = z.infer<typeof differenceSchema>;

export const qualificationSchema = z.object({
  verdict: z.enum(["qualified", "rejected", "inconclusive"]),
  baseline: sideSchema,
  candidate: sideSchema,
  upgrade: upgradeSchema.optional(),
  cost: z.array(costSchema).optional(),
  differences: z.array(differenceSchema).optional(),
  findings: z.array(findingSchema),
});
export type Qualification = z.infer<typeof qualificationSchema>;

/** What a finding does to the verdict. */
export function effectOf({ kind, accepted }: Finding): "rejects" | "undecides" | "none" {
  if (accepted !== undefined) return "none";
  if (kind === "regression" || kind === "loss" || kind === "costlier") return "rejects";
  return kind === "doubt" ? "undecides" : "none";
}
