import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { escapeRegExp } from "../../base/text.js";
import { effectOf, type Finding } from "../../model/qualification.js";
import { readTextFile } from "../../parse/text-file.js";
import { parseYamlFile } from "../../parse/yaml-file.js";

const text = z.string({ error: "is needed, as text" }).trim().min(1, "is empty");
const acceptancesSchema = z.array(
  z.strictObject({
    change: text.regex(
      /^(spec|metric|label|field|invariant|cost|node) \S/,
      "must begin with spec, metric, label, field, invariant, cost or node",
    ),
    reason: text,
  }),
  { error: "it is not a list" },
);
export type Acceptance = z.infer<typeof acceptancesSchema>[number];

export async function readAcceptances(file: string): Promise<Acceptance[]> {
  const fix =
    'Give a YAML list of entries such as { change: "metric /metrics kubelet_running_pods", reason: "why that is fine" }.';
  const data = parseYamlFile(await readTextFile(file, { name: `--accept ${file}` }));
  const parsed = acceptancesSchema.safeParse(data ?? []);
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0]!;
  const where =
    path.length > 0
      ? `entry ${Number(path[0]) + 1}: ${path
          .slice(1)
          .map((key) => `${String(key)} `)
          .join("")}`
      : "";
  throw new InputError(`--accept ${file}: ${where}${message}`, fix);
}

/** Marks the findings that the user accepts. A doubt about a whole run is no change, so it cannot be accepted. */
export function applyAcceptances(findings: Finding[], acceptances: Acceptance[]): Finding[] {
  const covers = ({ change }: Acceptance, finding: Finding): boolean =>
    effectOf(finding) !== "none" &&
    new RegExp(`^${change.split("*").map(escapeRegExp).join(".*")}$`, "s").test(finding.name);
  const unused = acceptances.filter((acceptance) => !findings.some((finding) => covers(acceptance, finding)));
  return [
    ...findings.map((finding) => {
      const reason = acceptances.find((acceptance) => covers(acceptance, finding))?.reason;
      return reason === undefined ? finding : { ...finding, accepted: reason };
    }),
    ...unused.map(({ change }): Finding => ({
      kind: "remark",
      name: change,
      detail: "is accepted, but no such change stands in the way",
    })),
  ];
}
