// The form of an entry, in the catalogue and in a user's file.
import semver from "semver";
import { z } from "zod";
import { versionRange } from "../../model/requirements.js";

const names = z.union([z.string(), z.array(z.string())], { error: "must be a name, or a list of names" });

export const checkFields = {
  /** The name of a check, or of several that each show the bug. */
  check: names,
  /** The exact value, one of several texts, the range of a number, or a text in which `*` stands for anything. */
  observed: z.union(
    [
      z.string(),
      z.number(),
      z.boolean(),
      z.array(z.string()),
      z.strictObject({ min: z.number(), max: z.number() }),
      z.strictObject({ like: z.string() }),
    ],
    { error: "must be a value, a list of texts, { min, max } or { like }" },
  ),
};
export type Observed = z.infer<typeof checkFields.observed>;

const fact = z.union([z.string(), z.boolean(), z.array(z.string())], {
  error: "must be a text, a list of texts, true or false",
});
export const breachFields = {
  invariant: names,
  symptom: names,
  /** A fact that is left out may have any value. */
  facts: z.record(z.string(), fact).optional(),
};

const failureSchema = z.union([
  z.strictObject({ title: z.string(), ...checkFields }),
  z.strictObject({ suite: z.string(), ...checkFields }),
  z.strictObject(breachFields),
]);
/** What a bug makes fail: a check of a spec or of a suite, or an invariant. A user may also name a spec alone. */
export type KnownFailure = z.infer<typeof failureSchema> | { title: string; check?: undefined; observed?: undefined };

/** Reads "containerd", "containerd <2.1" and a Node's own "containerd://2.1.9". */
export function parseRuntime(text: string): { name: string; versions?: string } {
  const [name = "", ...rest] = text.trim().split(/:\/\/|\s+/);
  return { name: name.toLowerCase(), versions: rest.join(" ") || undefined };
}

export const knownBugSchema = z.strictObject({
  link: z.string(),
  summary: z.string(),
  versions: versionRange,
  /** Only on hosts with this cgroup version. */
  cgroup: z.union([z.literal(1), z.literal(2)]).optional(),
  /** Only with this container runtime. */
  runtime: z
    .string({ error: "must be a text" })
    .refine(
      (text) => /^\s*[a-z]/i.test(text) && semver.validRange(parseRuntime(text).versions ?? "*") !== null,
      'must be a name, with or without a range, such as "containerd <2.1"',
    )
    .optional(),
  /** A race that a spec seldom meets. It excuses a failure only if the spec passes on a rerun. */
  intermittent: z.boolean().optional(),
  /** A race that its specs nearly always lose. No rerun need pass, and a pass does not show that it is fixed. */
  usualRace: z.boolean().optional(),
  /** It depends on the kernel, so a spec that passes does not show that it is fixed. */
  someKernels: z.boolean().optional(),
  specs: z.array(failureSchema),
});
export type KnownBug = Omit<z.infer<typeof knownBugSchema>, "specs"> & {
  specs: KnownFailure[];
  /** The user has named it with --known-bugs, so it also excuses a kubelet of their own. */
  isNamed?: boolean;
  /** Its file and line, if the user wrote it. */
  place?: string;
};
