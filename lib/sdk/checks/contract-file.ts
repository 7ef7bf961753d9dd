import { fileURLToPath } from "node:url";
import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { versionRange } from "../../model/requirements.js";
import { readTextFileSync } from "../../parse/text-file.js";
import { parseYamlFile } from "../../parse/yaml-file.js";

const promiseSchema = z.strictObject({
  name: z.string(),
  type: z.enum(["counter", "gauge", "histogram", "summary", "untyped"]),
  labels: z.array(z.string()).default([]),
  versions: versionRange.optional(),
  cgroup: z.union([z.literal(1), z.literal(2)]).optional(),
});
const contractSchema = z.record(z.string(), z.array(promiseSchema).min(1));
const FORMAT = "Write a map from group names to lists of { name, type, labels, versions, cgroup }.";

export type FamilyPromise = z.infer<typeof promiseSchema>;

export function readContractFile(file: string | URL): Record<string, FamilyPromise[]> {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  const parsed = contractSchema.safeParse(parseYamlFile(readTextFileSync(path)));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => `${issue.path.join(".") || "the file"}: ${issue.message}`);
  throw new InputError(`${path} is no contract: ${problems.slice(0, 5).join("; ")}`, FORMAT);
}
