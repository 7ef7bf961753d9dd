import semver from "semver";
import { groupBy } from "../../lib/base/objects.js";
import { ACCESS_LEVELS } from "../../lib/model/access.js";
import type { DeclaredSpec } from "../../lib/runner/lane-child/protocol.js";
import { accessOf, hardwareOf, innermost, labelsOf, type HostNeeds } from "../../lib/sdk/declare/requirements.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `\`npm run docs:suites\` generates this page from the specs. [Testing](testing.md#what-is-proven) says where they have been run,
[Known bugs](known-bugs.md) which releases fail them, and [Coverage](coverage.md) how they compare with upstream's.

A spec with no version range applies to every supported release. One whose needs the host does not meet is skipped.
[Writing specs](writing-specs.md) explains [access](writing-specs.md#access) and [labels](writing-specs.md#labels).`;

function specRow({ suite, title, requirements }: DeclaredSpec): string[] {
  const needs = requirements.reduce<HostNeeds>((all, layer) => ({ ...all, ...layer.needs }), {});
  const ranges = [...new Set(requirements.flatMap((layer) => layer.versions ?? []))];
  const isImplied = (range: string): boolean => ranges.some((other) => other !== range && semver.subset(other, range));
  const versions = ranges.filter((range) => !isImplied(range)).join(" and ");
  const labels = labelsOf(requirements).sort().join(", ");
  const needed = [
    ...hardwareOf(needs),
    ...(needs.registry ? ["a registry"] : []),
    ...(innermost(requirements, "sides") ? ["both sides of `qualify`"] : []),
  ];
  return [title.slice(suite.length + 1), versions, accessOf(requirements), labels, needed.join(", ")];
}

function totalsRow(name: string, specs: DeclaredSpec[]): string[] {
  const byAccess = ACCESS_LEVELS.map((access) => specs.filter((spec) => accessOf(spec.requirements) === access));
  const conformance = specs.filter((spec) => labelsOf(spec.requirements).includes("NodeConformance"));
  return [name, ...[specs, ...byAccess, conformance].map(({ length }) => String(length))];
}

export function suitesPage(specs: DeclaredSpec[]): string {
  const suites = [...groupBy(specs, ({ suite }) => suite)];
  const totals = suites.map(([suite, own]) => totalsRow(`[${suite}](#${suite.toLowerCase()})`, own));
  return page(
    "# Suites",
    INTRODUCTION,
    table(["Suite", "Specs", ...ACCESS_LEVELS, "NodeConformance"], [...totals, totalsRow("All", specs)]),
    ...suites.flatMap(([suite, own]) => [
      `## ${suite}`,
      table(["Spec", "Versions", "Access", "Labels", "Needs"], own.map(specRow)),
    ]),
  );
}
