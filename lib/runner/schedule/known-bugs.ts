import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { fixturePath } from "../../base/paths.js";
import { CRASH_CHECKS } from "../../kubelet/crashes.js";
import { versionRange } from "../../model/requirements.js";
import type { CaseResult, FailedCheck } from "../../model/results.js";
import type { KubernetesVersion } from "../../model/version.js";

export const sighting = {
  /** The name of a check, or of several that each show the bug. */
  check: z.union([z.string(), z.array(z.string())], { error: "must be a name, or a list of names" }),
  /** The exact value, one of several texts, or the range of a number. */
  observed: z.union(
    [z.string(), z.number(), z.boolean(), z.array(z.string()), z.strictObject({ min: z.number(), max: z.number() })],
    { error: "must be a value, a list of texts, or { min, max }" },
  ),
};

/** A spec by its full title, or all specs of a suite, with what a check of it sees. */
const symptomSchema = z.union([
  z.strictObject({ title: z.string(), ...sighting }),
  z.strictObject({ suite: z.string(), ...sighting }),
]);
/** A user may also name a spec alone, whatever it fails with. */
type Symptom = z.infer<typeof symptomSchema> | { title: string; check?: undefined; observed?: undefined };

export const knownBugSchema = z.strictObject({
  link: z.string(),
  summary: z.string(),
  versions: versionRange,
  /** Only on hosts with this cgroup version. */
  cgroup: z.union([z.literal(1), z.literal(2)]).optional(),
  /** A race that a spec seldom meets. It excuses a failure only if the spec passes on a rerun. */
  intermittent: z.boolean().optional(),
  /** It depends on the kernel, so a spec that passes does not show that it is fixed. */
  someKernels: z.boolean().optional(),
  specs: z.array(symptomSchema),
});
export type KnownBug = Omit<z.infer<typeof knownBugSchema>, "specs"> & {
  specs: Symptom[];
  /** The user has named it with --known-bugs, so it also excuses a kubelet of their own. */
  isNamed?: boolean;
};

export function covers(symptom: Symptom, title: string): boolean {
  return "title" in symptom ? symptom.title === title : title.startsWith(`${symptom.suite} `);
}

function shows({ check, observed }: Symptom, failed: FailedCheck | undefined): boolean {
  if (check === undefined) return !Object.values(CRASH_CHECKS).includes(failed?.name ?? "");
  if (!failed || ![check].flat().includes(failed.name)) return false;
  if (Array.isArray(observed)) return observed.includes(failed.observed);
  if (typeof observed !== "object") return String(observed) === failed.observed;
  const value = failed.observed.trim() === "" ? NaN : Number(failed.observed);
  return value >= observed.min && value <= observed.max;
}

export function readKnownBugs(): KnownBug[] {
  return z.array(knownBugSchema).parse(parse(readFileSync(fixturePath("known-bugs.yaml"), "utf8"), { merge: true }));
}

export function bugsOf(catalogue: KnownBug[], version: KubernetesVersion, cgroup: 1 | 2): KnownBug[] {
  return catalogue.filter((bug) => version.is(bug.versions) && (bug.cgroup ?? cgroup) === cgroup);
}

/** The bugs that are stale if this spec passes. */
export function bugsThatMustFail(bugs: KnownBug[], title: string): KnownBug[] {
  return bugs.filter((bug) => !bug.intermittent && !bug.someKernels && bug.specs.some((spec) => covers(spec, title)));
}

/**
 * The bug that explains a failure, if every failed check is a symptom of one. Where that takes several bugs, an
 * intermittent one is returned first, since it asks for more proof.
 */
export function matchingBug(result: CaseResult, title: string, bugs: KnownBug[]): KnownBug | undefined {
  if (result.outcome !== "failed") return undefined;
  const matches = (result.problem?.checks ?? [undefined]).map((failed) =>
    bugs.find(({ specs }) => specs.some((spec) => covers(spec, title) && shows(spec, failed))),
  );
  return matches.includes(undefined) ? undefined : (matches.find((bug) => bug?.intermittent) ?? matches[0]);
}

/** The known bugs of one kubelet. */
export class BugRules {
  readonly version: KubernetesVersion;
  /** Those that the user has named. */
  readonly named: KnownBug[];
  /** Those, and the catalogue's. */
  readonly all: KnownBug[];
  private readonly isUsersKubelet: boolean;

  constructor(
    options: { knownBugs: KnownBug[]; kubelet?: string },
    { version, cgroup }: { version: KubernetesVersion; cgroup: 1 | 2 },
  ) {
    this.version = version;
    this.named = bugsOf(options.knownBugs, version, cgroup);
    const builtIn = bugsOf(readKnownBugs(), version, cgroup);
    this.all = [...this.named, ...builtIn.filter(({ link }) => !this.named.some((bug) => bug.link === link))];
    this.isUsersKubelet = options.kubelet !== undefined;
  }

  match(result: CaseResult, title: string): KnownBug | undefined {
    const ofCatalogue = matchingBug(result, title, this.all);
    return matchingBug(result, title, this.named) ?? (ofCatalogue && { ...ofCatalogue, isNamed: false });
  }

  excuses({ isNamed }: KnownBug): boolean {
    return isNamed === true || !this.isUsersKubelet;
  }
}

/** The entry for a file of --known-bugs that would excuse this failure, on one line. */
export function entryFor({ problem }: CaseResult, title: string, version: KubernetesVersion): string {
  const specs = problem?.checks?.map(({ name, observed }) => ({ title, check: name, observed })) ?? [{ title }];
  return `- ${JSON.stringify({ reason: "WHY", versions: `${version.series}.${version.patch}`, specs })}`;
}
