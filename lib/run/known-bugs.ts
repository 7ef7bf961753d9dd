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
  /** Each failing spec by its full title, with a regular expression for the failure's message. */
  specs: { title: string; observed: string }[];
}

export function readKnownBugs(): KnownBug[] {
  return parse(readFileSync(fixturePath("known-bugs.yaml"), "utf8")) as KnownBug[];
}

export function bugsOf(catalogue: KnownBug[], version: KubernetesVersion, cgroup: 1 | 2): KnownBug[] {
  return catalogue.filter((bug) => version.is(bug.versions) && (bug.cgroup ?? cgroup) === cgroup);
}

export function bugsListing(bugs: KnownBug[], title: string): KnownBug[] {
  return bugs.filter(({ specs }) => specs.some((spec) => spec.title === title));
}

/** Relabels a failure, and only one that looks as the catalogue says. */
export function relabel(result: CaseResult, title: string, bugs: KnownBug[]): CaseResult {
  if (result.outcome !== "failed") return result;
  const message = result.problem?.message ?? "";
  const bug = bugs.find(({ specs }) =>
    specs.some((spec) => spec.title === title && new RegExp(spec.observed).test(message)),
  );
  return bug ? { ...result, outcome: "known-bug", knownBug: { link: bug.link, summary: bug.summary } } : result;
}
