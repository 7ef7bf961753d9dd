// A whole hunt takes hours, so each catch is stored at once, and a later hunt can go on from there.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../../lib/base/errors.js";
import { replaceFileSync } from "../../lib/base/whole-file.js";
import { readTextFile } from "../../lib/parse/text-file.js";
import { parseYamlFile } from "../../lib/parse/yaml-file.js";

const FILE = "catches.json";
const schema = z.object({ kubernetes: z.string(), catches: z.record(z.string(), z.string()) });

/** The title of the spec that caught each field, by the field's id. */
export type Catches = Record<string, string>;

export function refuseToLoseCatches(folder: string, after: string | undefined): void {
  if (!existsSync(join(folder, FILE)) || (after !== undefined && resolve(after) === resolve(folder))) return;
  const fix = `Add --after ${folder} to go on from them, or choose another folder with --report-dir.`;
  throw new InputError(`${folder} holds the catches of an earlier run`, fix);
}

export function storeCatches(folder: string, kubernetes: string, catches: Catches): void {
  replaceFileSync(join(folder, FILE), `${JSON.stringify({ kubernetes, catches }, null, 2)}\n`);
}

/** A catch counts only on the same release, and while its spec exists. */
export async function readCatches(folder: string, kubernetes: string, titles: string[]): Promise<Catches> {
  const file = join(folder, FILE);
  const { data } = schema.safeParse(parseYamlFile(await readTextFile(file)));
  if (!data) throw new InputError(`${file} is no list of catches`, "Give --after the folder of an earlier run.");
  if (data.kubernetes !== kubernetes)
    throw new InputError(`${file} is of Kubernetes ${data.kubernetes}`, `Add --kubernetes ${data.kubernetes}.`);
  return Object.fromEntries(Object.entries(data.catches).filter(([, title]) => titles.includes(title)));
}
