// What a stored run was asked for, as its arguments tell.
import { parseArgs } from "node:util";
import type { Run } from "./results.js";

/** Each value that the run was given for an option. The values of --spec may also follow one another. */
export function askedFor({ args }: Run, option: string): string[] {
  const options = { [option]: { type: "string" } } as const;
  const values: string[] = [];
  let isOpen = false;
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "positional") isOpen = token.kind === "option" && token.name === option;
    if (isOpen && "value" in token && token.value !== undefined) values.push(token.value);
  }
  return values;
}

/** The nodes that --nodes names and that these shards of one run have no record of. */
export function missingNodes(shards: Run[]): string[] {
  const [first] = shards;
  const isWhole = first?.command === "run" && shards.length >= (first.shard?.total ?? 1);
  if (!isWhole || askedFor(first, "failed").length > 0) return [];
  const names = (askedFor(first, "nodes").at(-1) ?? "").split(",").map((name) => name.trim());
  const tested = new Set(shards.flatMap(({ targets }) => targets.map(({ id }) => id)));
  // Words of which none is a node's name were a label selector.
  return names.some((name) => tested.has(name)) ? names.filter((name) => name !== "" && !tested.has(name)) : [];
}
