import { groupBy } from "../../lib/base/objects.js";
import type { DeclaredSpec } from "../../lib/runner/lane-child/protocol.js";
import { covers, type KnownBug } from "../../lib/runner/schedule/known-bugs.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `These are bugs of released kubelets that the built-in specs and the [invariants](invariants.md) meet. \`npm run docs:suites\` generates this page from
\`fixtures/known-bugs.yaml\`. [The reference](reference.md#how-an-entry-is-matched) says how an entry is matched, and how to add your own.

Most ends of the ranges, and all above 1.34, come from upstream's
issues and changelogs. [Testing](testing.md#what-is-proven) says on which releases the specs have run.`;

/** How many of these specs each suite has, in words. */
export function countsBySuite(specs: DeclaredSpec[]): string {
  return [...groupBy(specs, ({ suite }) => suite)].map(([suite, { length }]) => `${length} in ${suite}`).join(", ");
}

function numberOf({ link }: KnownBug): string {
  return /\/(\d+)(?:#.*)?$/.exec(link)?.[1] ?? "unreported";
}

function bugRow(bug: KnownBug, specs: DeclaredSpec[]): string[] {
  const { link, versions, cgroup, runtime, intermittent, usualRace, someKernels, summary } = bug;
  const where = [
    versions,
    cgroup && `cgroup v${cgroup}`,
    runtime,
    someKernels && "some kernels",
    intermittent && "intermittent",
    usualRace && "a race that is usually met",
  ];
  const meeting = specs.filter(({ title }) => bug.specs.some((symptom) => covers(symptom, title)));
  const invariants = bug.specs.flatMap((failure) => ("invariant" in failure ? failure.invariant : []));
  const seenBy = [countsBySuite(meeting), ...new Set(invariants.map((id) => `\`${id}\``))].filter(Boolean).join(", ");
  return [`[${numberOf(bug)}](${link.replace(/^docs\//, "")})`, where.filter(Boolean).join(", "), summary, seenBy];
}

export function knownBugsPage(bugs: KnownBug[], specs: DeclaredSpec[]): string {
  const sorted = bugs.toSorted((one, other) => numberOf(one).localeCompare(numberOf(other), "en", { numeric: true }));
  const rows = sorted.map((bug) => bugRow(bug, specs));
  return page(
    "# Known bugs",
    INTRODUCTION,
    table(["Upstream", "Versions", "What goes wrong", "Specs and invariants"], rows),
  );
}
