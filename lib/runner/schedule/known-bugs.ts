import { readFileSync } from "node:fs";
import semver from "semver";
import { parse } from "yaml";
import { z } from "zod";
import { fixturePath } from "../../base/paths.js";
import { isLike, steady } from "../../base/volatile.js";
import { isCrash } from "../../kubelet/crashes.js";
import type { CaseResult, FailedCheck } from "../../model/results.js";
import type { BothSidesRecord } from "../../model/sides.js";
import { KubernetesVersion } from "../../model/version.js";
import { knownBugSchema, parseRuntime, type KnownBug, type KnownFailure, type Observed } from "./known-bugs-schema.js";

export type { KnownBug };

/** A printed entry allows a measurement to be this many times smaller or larger. */
const SPREAD = 2;
const LONGEST_PRINTED_TEXT = 200;

/** Whether an entry's item is about the spec of this title. */
export function covers(failure: KnownFailure, title: string): boolean {
  if ("invariant" in failure) return false;
  return "title" in failure ? failure.title === title : title.startsWith(`${failure.suite} `);
}

function isAmong(value: unknown, allowed: unknown): boolean {
  return [allowed].flat().includes(value);
}

function fits(text: string, observed: Observed): boolean {
  if (Array.isArray(observed)) return observed.includes(text);
  if (typeof observed !== "object") return String(observed) === text;
  if ("like" in observed) return isLike(text, observed.like);
  const value = text.trim() === "" ? NaN : Number(text);
  return value >= observed.min && value <= observed.max;
}

function shows(known: KnownFailure, titles: string[], failed: FailedCheck | undefined): boolean {
  if ("invariant" in known) {
    const hasFacts = Object.entries(known.facts ?? {}).every(([name, value]) => isAmong(failed?.facts?.[name], value));
    return isAmong(failed?.name, known.invariant) && isAmong(failed?.symptom, known.symptom) && hasFacts;
  }
  if (!titles.some((title) => covers(known, title))) return false;
  if (known.check === undefined) return !failed || !isCrash(failed);
  return failed !== undefined && isAmong(failed.name, known.check) && fits(failed.observed, known.observed);
}

export function readKnownBugs(): KnownBug[] {
  return z.array(knownBugSchema).parse(parse(readFileSync(fixturePath("known-bugs.yaml"), "utf8"), { merge: true }));
}

function isRuntime(limit: string, runtime = ""): boolean {
  const [wanted, present] = [parseRuntime(limit), parseRuntime(runtime)];
  if (wanted.name !== present.name) return false;
  return !wanted.versions || semver.satisfies(semver.coerce(present.versions) ?? "", wanted.versions);
}

/** `runtime` is such as "containerd 2.1.9". Where it is not known, no entry that is limited to one applies. */
export function bugsOf(catalogue: KnownBug[], version: KubernetesVersion, cgroup: 1 | 2, runtime?: string): KnownBug[] {
  return catalogue.filter(
    (bug) =>
      version.is(bug.versions) &&
      (bug.cgroup ?? cgroup) === cgroup &&
      (bug.runtime === undefined || isRuntime(bug.runtime, runtime)),
  );
}

/** The bugs that are stale if this spec passes. */
export function bugsThatMustFail(bugs: KnownBug[], title: string): KnownBug[] {
  return bugs.filter(
    (bug) => !bug.intermittent && !bug.usualRace && !bug.someKernels && bug.specs.some((spec) => covers(spec, title)),
  );
}

/**
 * The bug that explains a failure, if every failed check is a symptom of one. Where that takes several bugs, an
 * intermittent one is returned first, since it asks for more proof. A spec may have a former title too.
 */
export function matchingBug(result: CaseResult, titles: string | string[], bugs: KnownBug[]): KnownBug | undefined {
  if (result.outcome !== "failed") return undefined;
  const matches = (result.problem?.checks ?? [undefined]).map((failed) =>
    bugs.find(({ specs }) => specs.some((known) => shows(known, [titles].flat(), failed))),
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
    {
      version,
      cgroup,
      runtime,
      sides,
    }: { version: KubernetesVersion; cgroup: 1 | 2; runtime?: string; sides?: BothSidesRecord },
  ) {
    this.version = version;
    const ran = sides ? [sides.baseline, sides.candidate].map((side) => KubernetesVersion.of(side.version)) : [version];
    const among = (bugs: KnownBug[]): KnownBug[] => [
      ...new Set(ran.flatMap((each) => bugsOf(bugs, each, cgroup, runtime))),
    ];
    this.named = among(options.knownBugs);
    const builtIn = among(readKnownBugs());
    this.all = [...this.named, ...builtIn.filter(({ link }) => !this.named.some((bug) => bug.link === link))];
    this.isUsersKubelet = options.kubelet !== undefined;
  }

  match(result: CaseResult, title: string, formerTitle: string = title): KnownBug | undefined {
    const titles = [title, formerTitle];
    const ofCatalogue = matchingBug(result, titles, this.all);
    // A user's kubelet cannot have mended the runtime, so those entries count as if the user had named them.
    const ofRuntime = this.all.flatMap((bug) => (this.isUsersKubelet && bug.runtime ? { ...bug, isNamed: true } : []));
    return (
      matchingBug(result, titles, [...this.named, ...ofRuntime]) ?? (ofCatalogue && { ...ofCatalogue, isNamed: false })
    );
  }

  excuses({ isNamed }: KnownBug): boolean {
    return isNamed === true || !this.isUsersKubelet;
  }
}

/** What the same failure will show in another run: a range for a measurement, and a `*` for what is generated. */
function repeatable({ observed, measured }: FailedCheck): Observed {
  const value = Number(observed);
  if (Number.isFinite(value) && (measured === true || !Number.isInteger(value))) {
    const [min = 0, max = 0] = [value / SPREAD, value * SPREAD]
      .map((end) => Number(end.toPrecision(3)))
      .sort((a, b) => a - b);
    return { min, max };
  }
  const pattern = steady(observed);
  if (pattern.length > LONGEST_PRINTED_TEXT) return { like: `${pattern.slice(0, LONGEST_PRINTED_TEXT / 2)}*` };
  if (pattern === observed || semver.valid(observed)) return observed;
  // An address, an id or a time keeps its form, since a lone `*` would excuse any value.
  return { like: pattern === "*" ? observed.replace(/[\da-f]+/g, "*") : pattern };
}

/** The entry for a file of --known-bugs that would excuse this failure and no other, on one line. */
export function entryFor({ kind, problem }: CaseResult, title: string, version: KubernetesVersion): string | undefined {
  const specs = problem?.checks?.map((failed): KnownFailure => {
    const { name, symptom, facts } = failed;
    if (kind === "invariant" && symptom) return { invariant: name, symptom, facts };
    return { title, check: name, observed: repeatable(failed) };
  });
  return specs && `- ${JSON.stringify({ reason: "WHY", versions: `${version.series}.${version.patch}`, specs })}`;
}
