import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { fixturePath } from "../base/paths.js";
import type { CaseResult } from "../model/results.js";
import type { KubernetesVersion } from "../model/version.js";

export interface KnownBug {
  link: string;
  summary: string;
  /** A semver range. */
  versions: string;
  /** Only on hosts with this cgroup version. */
  cgroup?: 1 | 2;
  /** A race, which a spec does not meet on every run. */
  intermittent?: boolean;
  specs: Symptom[];
}

/** A spec by its full title, or all specs of a suite, with a regular expression for the failure's message. */
type Symptom = ({ title: string } | { suite: string }) & { observed: string };

export function covers(symptom: Symptom, title: string): boolean {
  return "title" in symptom ? symptom.title === title : title.startsWith(`${symptom.suite} `);
}

export function readKnownBugs(): KnownBug[] {
  return parse(readFileSync(fixturePath("known-bugs.yaml"), "utf8")) as KnownBug[];
}

export function bugsOf(catalogue: KnownBug[], version: KubernetesVersion, cgroup: 1 | 2): KnownBug[] {
  return catalogue.filter((bug) => version.is(bug.versions) && (bug.cgroup ?? cgroup) === cgroup);
}

/** The bugs that are stale if this spec passes. */
export function bugsThatMustFail(bugs: KnownBug[], title: string): KnownBug[] {
  return bugs.filter(({ intermittent, specs }) => !intermittent && specs.some((spec) => covers(spec, title)));
}

/** Relabels a failure, and only one that looks as the catalogue says. */
export function relabel(result: CaseResult, title: string, bugs: KnownBug[]): CaseResult {
  if (result.outcome !== "failed") return result;
  const message = result.problem?.message ?? "";
  const bug = bugs.find(({ specs }) =>
    specs.some((spec) => covers(spec, title) && new RegExp(spec.observed).test(message)),
  );
  return bug ? { ...result, outcome: "known-bug", knownBug: { link: bug.link, summary: bug.summary } } : result;
}
