import semver from "semver";
import { z } from "zod";
import { ACCESS_LEVELS } from "./access.js";
import { NODE_FEATURES } from "./node-features.js";

export const versionRange = z
  .string()
  .refine((text) => semver.validRange(text) !== null, 'expected a range such as ">=1.22 <1.31"');

const nodeSetup = {
  kubelet: z.record(z.string(), z.unknown()).optional(),
  flags: z.array(z.string().regex(/^-[^\s"'\\]+$/, "expected one word, such as --v=4")).optional(),
  env: z.record(z.string(), z.string()).optional(),
  files: z.record(z.string().startsWith("/"), z.string()).optional(),
  smallDisk: z.boolean().optional(),
  clusterGates: z.record(z.string(), z.boolean()).optional(),
};

/** Checks what specs written in JavaScript hand to `useNode`. */
export const requirementsSchema = z.strictObject({
  ...nodeSetup,
  versions: versionRange.optional(),
  gates: z.array(z.string().regex(/^[A-Z]\w*$/, "expected a feature gate's name, such as ImageVolume")).optional(),
  access: z.enum(ACCESS_LEVELS).optional(),
  labels: z.array(z.string().regex(/^[A-Za-z][\w.:-]*$/, "expected one word, such as Slow")).optional(),
  formerTitle: z.string().optional(),
  prefer: z.string().optional(),
  needs: z
    .strictObject({
      cpus: z.number().int().positive().optional(),
      freeCpus: z.number().int().positive().optional(),
      smt: z.boolean().optional(),
      cgroup: z.union([z.literal(1), z.literal(2)]).optional(),
      swapAccounting: z.boolean().optional(),
      swapMiB: z.number().int().positive().optional(),
      loopDevices: z.boolean().optional(),
      hugePages: z.number().int().positive().optional(),
      pressureStalls: z.boolean().optional(),
      numaNodes: z.number().int().min(2).optional(),
      features: z.partialRecord(z.enum(NODE_FEATURES), z.boolean()).optional(),
      handler: z.string().optional(),
      programs: z.array(z.string()).optional(),
      registry: z.boolean().optional(),
    })
    .optional(),
  assumes: z
    .strictObject({
      pod: z.array(z.string().regex(/^[a-z][\w-]*$/i, "expected one field's name, such as resources")).optional(),
      kubelet: nodeSetup.kubelet,
    })
    .optional(),
  kills: z.array(z.enum(["kubelet", "runtime"])).optional(),
  writesPodStatus: z.boolean().optional(),
  sides: z.boolean().optional(),
  alone: z.boolean().optional(),
  early: z.boolean().optional(),
  estimate: z.number().positive().optional(),
  timeout: z.number().positive().optional(),
  byVersion: z.array(z.strictObject({ ...nodeSetup, versions: versionRange })).optional(),
});
