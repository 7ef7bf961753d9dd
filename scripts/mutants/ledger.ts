// A whole hunt takes hours, so each trial is stored at once, and a later hunt can go on from there.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../../lib/base/errors.js";
import { packageRoot } from "../../lib/base/paths.js";
import { replaceFileSync } from "../../lib/base/whole-file.js";
import { readTextFile } from "../../lib/parse/text-file.js";
import { parseYamlFile } from "../../lib/parse/yaml-file.js";

const FILE = "trials.json";
const trial = z.object({
  outcome: z.enum(["waiting", "passed", "refused", "unanswered", "caught"]),
  message: z.string().optional(),
});
const fate = z.object({ users: z.number(), trials: z.record(z.string(), trial) });
const schema = z.object({ kubernetes: z.string(), fields: z.record(z.string(), fate) });

/** How one spec did against one mutant. It is `refused` where no pod was taken, or no kubelet started, without the field. */
export type Trial = z.infer<typeof trial>;
/** How many specs use a field, and the trials of its mutant by the titles of their specs. */
export type Fate = z.infer<typeof fate>;
/** By the field's id. */
export type Ledger = Record<string, Fate>;

export type Trials = z.infer<typeof schema>;

/** The folder with the trials that docs/mutants.md shows. */
export const PUBLISHED: string = join(packageRoot, "scripts/mutants");

export function titlesWith({ trials }: Fate, outcome: Trial["outcome"]): string[] {
  return Object.keys(trials).filter((title) => trials[title]!.outcome === outcome);
}

export function catcherOf(fate: Fate | undefined): string | undefined {
  return fate && titlesWith(fate, "caught")[0];
}

export function refuseToLoseTrials(folder: string, after: string | undefined): void {
  if (!existsSync(join(folder, FILE)) || (after !== undefined && resolve(after) === resolve(folder))) return;
  const fix = `Add --after ${folder} to go on from them, or choose another folder with --report-dir.`;
  throw new InputError(`${folder} holds the trials of an earlier run`, fix);
}

export function storeTrials(folder: string, trials: Trials): void {
  replaceFileSync(join(folder, FILE), `${JSON.stringify(trials, null, 2)}\n`);
}

export async function readTrials(folder: string): Promise<Trials> {
  const file = join(folder, FILE);
  const { data } = schema.safeParse(parseYamlFile(await readTextFile(file)));
  if (!data) throw new InputError(`${file} is no list of trials`, "Give --after the folder of an earlier run.");
  return data;
}

/** A trial counts only on the same release, and while its spec exists. */
export async function readLedger(folder: string, kubernetes: string, titles: string[]): Promise<Ledger> {
  const [file, data] = [join(folder, FILE), await readTrials(folder)];
  if (data.kubernetes !== kubernetes)
    throw new InputError(`${file} is of Kubernetes ${data.kubernetes}`, `Add --kubernetes ${data.kubernetes}.`);
  for (const fate of Object.values(data.fields))
    fate.trials = Object.fromEntries(Object.entries(fate.trials).filter(([title]) => titles.includes(title)));
  return data.fields;
}
