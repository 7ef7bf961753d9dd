// Finds the entries of a user's file that can never match, and so would go on excusing nothing in silence.
import { distance } from "fastest-levenshtein";
import semver from "semver";
import { INVARIANTS, INVARIANTS_SUITE } from "../../invariants/judge.js";
import { innermost } from "../../sdk/declare/requirements.js";
import type { DeclaredSpec } from "../lane-child/protocol.js";
import { parseRuntime, type KnownBug, type KnownFailure } from "./known-bugs-schema.js";
import { covers } from "./known-bugs.js";

const RUNTIMES = ["containerd", "cri-o", "docker"];
const COMPARED_CHARACTERS = 300;

/** A title that lacks only its suite is nearer than one of the same length. */
function nearest(text: string, candidates: string[]): string | undefined {
  const wanted = text.toLowerCase().slice(0, COMPARED_CHARACTERS);
  const cost = (candidate: string): number =>
    candidate.includes(wanted) ? 1 - wanted.length / candidate.length : distance(wanted, candidate);
  const costs = candidates.map((candidate) => cost(candidate.toLowerCase().slice(0, COMPARED_CHARACTERS)));
  return candidates[costs.indexOf(Math.min(...costs))];
}

function absent(what: string, name: string, candidates: string[]): string[] {
  if (candidates.includes(name)) return [];
  const meant = nearest(name, candidates);
  return [`${what} ${JSON.stringify(name)}.${meant ? ` The nearest is ${JSON.stringify(meant)}.` : ""}`];
}

/** A version is compared without its vendor's suffix, which semver takes for that of a pre-release. */
function rangeFaults(field: string, range: string): string[] {
  return new semver.Range(range).set.flatMap((comparators) => {
    const part = comparators.map(({ value }) => value).join(" ");
    const least = semver.minVersion(part);
    if (!least) return [`no version is in ${JSON.stringify(part)}, in its ${field}.`];
    return comparators.flatMap(({ operator, semver: { major, minor, patch, prerelease = [], version } }) => {
      const release = `${major}.${minor}.${patch}`;
      const leavesItselfOut = ["", "=", "<="].includes(operator) && prerelease.length > 0;
      return leavesItselfOut ? `${field} are compared without a suffix, so write "${release}" for "${version}".` : [];
    });
  });
}

function breachFaults(failure: KnownFailure): string[] {
  const ids = INVARIANTS.map(({ id }) => id);
  if (!("invariant" in failure)) return [];
  return [failure.invariant].flat().flatMap((id) => {
    const { symptoms } = INVARIANTS.find((invariant) => invariant.id === id) ?? {};
    if (!symptoms) return absent("no invariant has the name", id, ids);
    return [failure.symptom].flat().flatMap((code) => {
      const facts = Object.hasOwn(symptoms, code) ? symptoms[code] : undefined;
      if (!facts) return absent(`${id} has no symptom`, code, Object.keys(symptoms));
      return Object.keys(failure.facts ?? {}).flatMap((name) => absent(`${code} has no fact`, name, facts));
    });
  });
}

function warnings({ place, link }: KnownBug, faults: string[]): string[] {
  return [...new Set(faults)].map(
    (fault) => `${place ?? link}: this known bug can never match as it is written: ${fault}`,
  );
}

/** What is wrong with an entry, whichever specs are run. */
export function entryWarnings(bug: KnownBug): string[] {
  const runtime = bug.runtime === undefined ? undefined : parseRuntime(bug.runtime);
  return warnings(bug, [
    ...rangeFaults("versions", bug.versions),
    ...(runtime ? absent("no runtime has the name", runtime.name, RUNTIMES) : []),
    ...rangeFaults("runtime's versions", runtime?.versions ?? "*"),
    ...bug.specs.flatMap(breachFaults),
  ]);
}

/** The titles and suites in users' entries that none of these specs has. */
export function titleWarnings(bugs: KnownBug[], specs: DeclaredSpec[]): string[] {
  const titles = specs.map(({ title }) => title);
  const suites = [...new Set(specs.map(({ suite }) => suite)), INVARIANTS_SUITE];
  const known = [...titles, ...specs.flatMap(({ requirements }) => innermost(requirements, "formerTitle") ?? [])];
  const faultsOf = (failure: KnownFailure): string[] => {
    if ("invariant" in failure || known.some((title) => covers(failure, title))) return [];
    if ("suite" in failure) return absent("no suite has the name", failure.suite, suites);
    const isOfBreach = INVARIANTS.some(({ title }) => failure.title.startsWith(`${INVARIANTS_SUITE} ${title}: `));
    return isOfBreach ? [] : absent("no spec has the full title", failure.title, titles);
  };
  return bugs.filter(({ place }) => place).flatMap((bug) => warnings(bug, bug.specs.flatMap(faultsOf)));
}
