import { groupBy } from "../../lib/base/objects.js";
import type { Coverage, Covered } from "./coverage-files.js";
import { countsBySuite } from "./known-bugs.js";
import { page, table } from "./markdown.js";

const INTRODUCTION = `This page compares the built-in [suites](suites.md) with Kubernetes' own node tests, in \`test/e2e_node\` and
\`test/e2e/common\`. \`npm run docs:suites\` generates it from \`scripts/coverage/*.yaml\`, where each row names its specs by a
pattern for their titles. It fails if a pattern matches no spec.

An area is one feature of the node. A behaviour is one of upstream's NodeConformance specs, with its variants folded in.
The lists and the matching are model-labelled, in part from the titles of upstream's specs alone.`;

const EXTENTS = ["yes", "in part", "no"] as const;

function extentOf({ specs, gaps }: Covered): (typeof EXTENTS)[number] {
  if (specs.length === 0) return "no";
  return gaps.length > 0 ? "in part" : "yes";
}

function totalsRow(name: string, rows: Covered[]): string[] {
  const counts = EXTENTS.map((extent) => rows.filter((row) => extentOf(row) === extent).length);
  return [name, ...[rows.length, ...counts].map(String)];
}

function coverageTable(subject: string, rows: Covered[]): string {
  const cells = rows.map((row) => [row.name, extentOf(row), countsBySuite(row.specs), row.gaps.join(" ")]);
  return table([subject, "Covered", "Our specs", "What is missing"], cells);
}

function sortedBy<Row>(rows: Row[], keyOf: (row: Row) => string): Row[] {
  return rows.toSorted((one, other) => keyOf(one).localeCompare(keyOf(other), "en"));
}

export function coveragePage({ areas, behaviours }: Coverage): string {
  const files = sortedBy([...groupBy(behaviours, ({ file }) => file)], ([file]) => file);
  const byName = sortedBy(areas, ({ name }) => name);
  return page(
    "# Coverage of upstream's node tests",
    INTRODUCTION,
    table(
      ["Upstream's", "All", "Covered", "In part", "Not covered"],
      [totalsRow("Areas", areas), totalsRow("NodeConformance behaviours", behaviours)],
    ),
    "## Areas",
    coverageTable("Area", byName),
    "## NodeConformance behaviours",
    ...files.flatMap(([file, rows]) => [`### ${file}`, coverageTable("Behaviour", rows)]),
  );
}
