import { z } from "zod";
import { versionRange } from "../../model/requirements.js";
import { readTextFile, unreadable } from "../../parse/text-file.js";
import { lineOfPath, parseYamlFile } from "../../parse/yaml-file.js";
import { breachFields, checkFields, knownBugSchema, type KnownBug } from "./known-bugs-schema.js";
import { entryWarnings } from "./known-bugs-warnings.js";
import { readKnownBugs } from "./known-bugs.js";

export const BUILT_IN = "built-in";
const FORM =
  "Write a list of { reason, specs: [{ title, check, observed }] }, as a failure prints it. docs/reference.md has every field.";

const text = z.string({ error: "is needed, as text" }).trim().min(1, "is empty");
const failureSchema = z
  .strictObject(
    { title: text, suite: text, ...checkFields, ...breachFields },
    { error: "must each be { title, check, observed }" },
  )
  .partial()
  .refine(({ observed }) => typeof observed !== "object" || !("min" in observed) || observed.min <= observed.max, {
    path: ["observed"],
    error: "has a min above its max",
  })
  .refine(
    ({ title, suite, invariant }) => [title, suite, invariant].filter((it) => it !== undefined).length === 1,
    "needs either a title, a suite or an invariant",
  )
  .refine(
    ({ invariant, symptom, check }) => invariant === undefined || (symptom !== undefined && check === undefined),
    "needs a symptom and no check, because it names an invariant",
  )
  .refine(
    ({ invariant, symptom, facts }) => invariant !== undefined || (symptom ?? facts) === undefined,
    "needs an invariant, because it has a symptom or facts",
  )
  .refine(
    ({ check, observed }) => (check === undefined) === (observed === undefined),
    "needs both check and observed, or neither",
  )
  .refine(
    ({ suite, check }) => suite === undefined || check !== undefined,
    "needs a check, because it names a whole suite",
  );

const fileSchema = z.array(
  knownBugSchema
    .extend({
      link: text.optional(),
      summary: text.optional(),
      reason: text.optional(),
      versions: z
        .string({ error: 'must be in quotes, such as "1.30"' })
        .refine((range) => versionRange.safeParse(range).success, 'must be a range such as ">=1.22 <1.31"')
        .default("*"),
      cgroup: z.literal([1, 2], { error: "must be 1 or 2" }).optional(),
      expires: z.iso.date({ error: "must be a date such as 2027-03-31" }).optional(),
      specs: z.array(failureSchema, { error: "is needed, as a list" }).min(1, "is empty"),
    })
    .refine(({ reason, summary }) => reason ?? summary, "needs a reason"),
  { error: "is not a list" },
);

function wrongType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== "invalid_type") return undefined;
  return issue.expected === "boolean" ? "must be true or false" : "must be a mapping";
}

/** The entries that --known-bugs names, and a warning for each that has expired or can never match. */
export async function readNamedBugs(
  sources: string[],
  today: Date = new Date(),
): Promise<{ bugs: KnownBug[]; warnings: string[] }> {
  const bugs: KnownBug[] = [];
  const warnings: string[] = [];
  for (const source of sources.filter((each) => each !== BUILT_IN)) {
    const file = await readTextFile(source);
    const parsed = fileSchema.safeParse(parseYamlFile(file) ?? [], { error: wrongType });
    if (!parsed.success) {
      const issue = parsed.error.issues[0]!;
      const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]!] : issue.path;
      const what = path.findLast((key) => typeof key === "string") ?? (path.length > 0 ? "the entry" : "the file");
      const cause = issue.code === "unrecognized_keys" ? "is no field of an entry" : issue.message;
      throw unreadable(file.name, lineOfPath(file, path), `${what} ${cause}`, FORM);
    }
    for (const [index, { link, reason, summary, expires, specs, ...rest }] of parsed.data.entries()) {
      const place = `${file.name}:${lineOfPath(file, [index])}`;
      if (expires !== undefined && expires < today.toISOString().slice(0, 10))
        warnings.push(`${place}: this known bug expired on ${expires}, so it excuses nothing`);
      else
        bugs.push({
          ...rest,
          place,
          link: link ?? place,
          summary: reason ?? summary ?? "",
          specs: specs as KnownBug["specs"],
        });
    }
  }
  warnings.push(...bugs.flatMap(entryWarnings));
  if (sources.includes(BUILT_IN)) bugs.push(...readKnownBugs());
  return { bugs: bugs.map((bug) => ({ ...bug, isNamed: true })), warnings };
}
