import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf } from "../../lib/base/errors.js";
import { groupBy } from "../../lib/base/objects.js";
import { packageRoot } from "../../lib/base/paths.js";
import type { DeclaredSpec } from "../../lib/runner/lane-child/protocol.js";
import { labelsOf } from "../../lib/sdk/declare/requirements.js";

const claim = { by: z.string().min(1).optional(), gap: z.string().min(1).optional() };
const fileSchema = z.strictObject({
  behaviours: z.array(z.strictObject({ file: z.string(), behaviour: z.string(), ...claim })).default([]),
  areas: z.array(z.strictObject({ area: z.string(), ...claim })).default([]),
});

/** An area or a behaviour of upstream's tests, with the specs that cover it and what they leave out. */
export interface Covered {
  name: string;
  specs: DeclaredSpec[];
  gaps: string[];
}

export interface Coverage {
  areas: Covered[];
  /** `file` is the path from the root of upstream's repository. */
  behaviours: (Covered & { file: string })[];
  /** What is wrong with the files, each in one line. */
  problems: string[];
}

/** The files may leave out the start of a path. */
function upstreamPath(file: string): string {
  const path = file.replace(/^test\//, "").replace(/^e2e\//, "");
  if (!path.includes("/")) return `test/e2e_node/${path}`;
  return path.startsWith("e2e_node/") ? `test/${path}` : `test/e2e/${path}`;
}

/** Several files may each cover a part of one area or behaviour. */
function merged<Row extends Covered>(rows: Row[], keyOf: (row: Row) => string): Row[] {
  return [...groupBy(rows, keyOf).values()].map((same) =>
    same.reduce((all, { specs, gaps }) => ({
      ...all,
      specs: [...new Set([...all.specs, ...specs])],
      gaps: [...new Set([...all.gaps, ...gaps])],
    })),
  );
}

function readFile(path: string, all: DeclaredSpec[]): Coverage {
  const parsed = fileSchema.safeParse(parse(readFileSync(join(packageRoot, path), "utf8"), { merge: true }));
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  const problems: string[] = [];
  const covered = (name: string, { by, gap }: { by?: string; gap?: string }): Covered => {
    const pattern = by === undefined ? undefined : new RegExp(by);
    const specs = all.filter(({ title }) => pattern?.test(title));
    if (by !== undefined && specs.length === 0) problems.push(`no spec matches "${by}", which is to cover "${name}"`);
    if (by === undefined && gap === undefined) problems.push(`"${name}" needs \`by\`, or a \`gap\` that says why not`);
    return { name, specs, gaps: gap === undefined ? [] : [gap.trim().replace(/\s+/g, " ")] };
  };
  const areas = parsed.data.areas.map((row) => covered(row.area, row));
  const behaviours = parsed.data.behaviours.map((row) => ({
    ...covered(row.behaviour, row),
    file: upstreamPath(row.file),
  }));
  for (const { name, specs } of behaviours) {
    if (specs.length > 0 && !specs.some((spec) => labelsOf(spec.requirements).includes("NodeConformance")))
      problems.push(`no spec that covers "${name}" has the label NodeConformance`);
  }
  return { areas, behaviours, problems };
}

export function readCoverage(specs: DeclaredSpec[]): Coverage {
  const files = globSync("scripts/coverage/*.yaml", { cwd: packageRoot })
    .sort()
    .map((path): Coverage => {
      try {
        const coverage = readFile(path, specs);
        return { ...coverage, problems: coverage.problems.map((problem) => `${path}: ${problem}`) };
      } catch (error) {
        return { areas: [], behaviours: [], problems: [`${path}: ${messageOf(error)}`] };
      }
    });
  const [areas, behaviours] = [files.flatMap((file) => file.areas), files.flatMap((file) => file.behaviours)];
  return {
    areas: merged(areas, ({ name }) => name),
    behaviours: merged(behaviours, ({ file, name }) => `${file} ${name}`),
    problems: files.flatMap(({ problems }) => problems),
  };
}
