import { InputError } from "../base/errors.js";
import type { ExistingOptions } from "../providers/existing/target.js";
import { parseExistingOptions, type RawExistingOptions } from "./options/existing.js";
import { isAlive } from "../base/process.js";
import { readRecords, sweepClusters } from "../providers/kind/ownership.js";
import { withEngine } from "../providers/kind/engine/engine.js";
import { hasPrivateEngine } from "../providers/kind/engine/private-engine.js";
import { sweepScratch } from "../providers/kind/engine/scratch.js";
import type { Verdict } from "../model/verdict.js";

async function cleanExisting(existing: ExistingOptions, only: string | undefined, signal: AbortSignal): Promise<void> {
  const { findRuns, removeNamespaces } = await import("../providers/existing/namespaces.js");
  const { connect, firstContactError } = await import("../providers/existing/nodes.js");
  const visit = await connect(existing, signal);
  const all = await findRuns(visit.api).catch((error: unknown) =>
    Promise.reject(firstContactError(visit, error) as Error),
  );
  const runs = all.filter(({ name }) => name === (only ?? name));
  if (only !== undefined && runs.length === 0) throw unknownName(only, "run", all);
  for (const { name, namespaces, isAlive } of runs) {
    if (!isAlive) await removeNamespaces(visit.api, name);
    console.log(isAlive ? `left ${name}: its run is alive` : `removed ${namespaces.join(", ")}`);
  }
  if (runs.every(({ isAlive }) => isAlive)) console.log(`nothing to remove from ${visit.where}`);
}

function unknownName(name: string, what: string, known: { name: string }[]): InputError {
  const names = known.map((each) => each.name).join(", ");
  const fix = names ? `Give one of ${names}.` : "None is left, so there is nothing to remove.";
  return new InputError(`${name} is not a ${what} that nodeproof has left or kept`, fix);
}

async function cleanKind(only: string | undefined, signal: AbortSignal): Promise<void> {
  const records = await readRecords();
  if (only !== undefined && !records.some(({ name }) => name === only)) throw unknownName(only, "cluster", records);
  await sweepScratch();
  const mayHaveLeftovers = records.length > 0 || (await hasPrivateEngine());
  const removed = mayHaveLeftovers
    ? await withEngine(signal, (engine) => sweepClusters(engine, { alsoKept: true, only }))
    : [];
  for (const name of removed) console.log(`removed ${name}`);
  for (const { name, owner, engine } of (await readRecords()).filter((each) => each.name === (only ?? each.name))) {
    const why = isAlive(owner)
      ? `its run, process ${owner.pid}, is alive`
      : `it is on the engine ${engine}; set DOCKER_HOST to that`;
    console.log(`left ${name}: ${why}`);
  }
  if (removed.length === 0) console.log("nothing to remove");
}

export async function clean(name: string | undefined, raw: RawExistingOptions, signal: AbortSignal): Promise<Verdict> {
  const existing = parseExistingOptions(raw);
  await (existing ? cleanExisting(existing, name, signal) : cleanKind(name, signal));
  return "ok";
}
