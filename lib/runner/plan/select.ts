import { InputError } from "../../base/errors.js";
import { escapeRegExp, shortHash } from "../../base/text.js";
import { innermost, labelsOf } from "../../sdk/declare/requirements.js";
import type { DeclaredSpec } from "../lane-child/protocol.js";
import type { RunOptions } from "../options.js";
import { selectTitles } from "./select-titles.js";

export type Selection = Pick<RunOptions, "grep" | "skip"> &
  Partial<Pick<RunOptions, "labels" | "failed" | "specFiles">>;

export function specId({ suite, title, requirements }: DeclaredSpec): string {
  const released = innermost(requirements, "formerTitle") ?? title;
  const prefix = released.startsWith(suite) ? suite : (released.split(" ")[0] ?? "");
  return `${prefix
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 40)}-${shortHash(released, 8)}`;
}

function withLabels(specs: DeclaredSpec[], labels: string[]): DeclaredSpec[] {
  const known = [...new Set(specs.flatMap(({ requirements }) => labelsOf(requirements)))].sort();
  const spelt = (label: string): string => {
    const found = known.find((each) => each.toLowerCase() === label.toLowerCase());
    if (found) return found;
    const fix = known.length > 0 ? `Give one of ${known.join(", ")}.` : "Give the specs `labels` in useNode().";
    throw new InputError(`no spec has the label ${JSON.stringify(label)}`, fix);
  };
  const wanted = labels.filter((label) => !label.startsWith("!")).map(spelt);
  const unwanted = labels.filter((label) => label.startsWith("!")).map((label) => spelt(label.slice(1)));
  return specs.filter(({ requirements }) => {
    const has = (label: string): boolean => labelsOf(requirements).includes(label);
    return (wanted.length === 0 || wanted.some(has)) && !unwanted.some(has);
  });
}

/** The specs that --grep, --skip and --label select. A pattern may also be a spec's whole id. */
export async function select(
  specs: DeclaredSpec[],
  { grep, skip, labels = [], failed, specFiles }: Selection,
  signal: AbortSignal,
): Promise<DeclaredSpec[]> {
  if (specs.length === 0)
    throw new InputError("the spec files declare no spec", "Add a describe block with an it() in it.");
  const titlesById = new Map(specs.map((spec) => [specId(spec), spec.title]));
  const byTitle = (pattern: RegExp): RegExp => {
    const title = titlesById.get(pattern.source);
    return title === undefined ? pattern : new RegExp(`^${escapeRegExp(title)}$`);
  };
  const chosen = await selectTitles(
    [...titlesById.values()],
    { grep: grep.map(byTitle), skip: skip.map(byTitle) },
    signal,
  );
  const failedIds = failed && [...failed.values()].flatMap((ids) => [...ids]);
  // Among the built-in suites alone, it has been retired since.
  const unknown = specFiles && failedIds?.find((id) => !titlesById.has(id));
  if (unknown)
    throw new InputError(
      `the spec ${unknown} of --failed is not among the specs`,
      "Give the --spec that the earlier run had.",
    );
  const selected = withLabels(specs, labels).filter(
    (spec) => chosen.has(spec.title) && (failedIds?.includes(specId(spec)) ?? true),
  );
  if (selected.length > 0) return selected;
  const given = [
    ...grep.map(({ source }) => `--grep ${source}`),
    ...skip.map(({ source }) => `--skip ${source}`),
    ...labels.map((label) => `--label ${label}`),
    ...(failed ? ["--failed"] : []),
  ];
  const suites = [...new Set(specs.map(({ suite }) => suite))].join(", ");
  throw new InputError(
    `${given.join(" with ")} selects no spec`,
    `Match a title that \`nodeproof list\` shows. The suites are ${suites}.`,
  );
}
