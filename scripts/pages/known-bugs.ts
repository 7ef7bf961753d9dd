import { groupBy } from "../../lib/base/objects.js";
import type { DeclaredSpec } from "../../lib/runner/lane-child/protocol.js";
import { INVARIANTS_SUITE } from "../../lib/runner/schedule/breaches.js";
import { covers, type KnownBug } from "../../lib/runner/schedule/known-bugs.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `These are bugs of released kubelets that the built-in specs and the [invariants](invariants.md) meet. \`npm run docs:suites\` generates this page from
\`fixtures/known-bugs.yaml\`. You can add [known bugs of your own](reference.md#your-own-known-bugs).

A failure counts as a known bug only if the catalogue lists every check that failed, with the value that it observed. An
intermittent bug counts only if the spec then passes on a rerun. Most ends of the ranges, and all above 1.34, come from upstream's
issues and changelogs. [Testing](testing.md#what-has-and-has-not-been-run) says on which releases the specs have run.`;

/** How many of these specs each suite has, in words. */
export function countsBySuite(specs: DeclaredSpec[]): string {
  return [...groupBy(specs, ({ suite }) => suite)].map(([suite, { length }]) => `${length} in ${suite}`).join(", ");
}

function numberOf({ link }: KnownBug): string {
  return /\/(\d+)(?:#.*)?$/.exec(link)?.[1] ?? "unreported";
}

function bugRow(bug: KnownBug, specs: DeclaredSpec[]): string[] {
  const { link, versions, cgroup, intermittent, someKernels, summary } = bug;
  const where = [
    versions,
    cgroup && `cgroup v${cgroup}`,
    someKernels && "some kernels",
    intermittent && "intermittent",
  ];
  const meeting = specs.filter(({ title }) => bug.specs.some((symptom) => covers(symptom, title)));
  const invariants = bug.specs.flatMap((symptom) =>
    "suite" in symptom && symptom.suite === INVARIANTS_SUITE ? symptom.check : [],
  );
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
