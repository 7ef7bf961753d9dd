import { isAlive } from "../base/process.js";
import { readRecords, sweepClusters } from "../providers/kind/ownership.js";
import { withEngine } from "../providers/kind/engine/engine.js";
import { hasPrivateEngine } from "../providers/kind/engine/private-engine.js";
import { sweepScratch } from "../providers/kind/engine/scratch.js";
import type { Verdict } from "../model/verdict.js";

export async function clean(signal: AbortSignal): Promise<Verdict> {
  await sweepScratch();
  const mayHaveLeftovers = (await readRecords()).length > 0 || (await hasPrivateEngine());
  const removed = mayHaveLeftovers
    ? await withEngine(signal, (engine) => sweepClusters(engine, { alsoKept: true }))
    : [];
  for (const name of removed) console.log(`removed ${name}`);
  for (const { name, owner, engine } of await readRecords()) {
    const why = isAlive(owner)
      ? `its run, process ${owner.pid}, is alive`
      : `it is on the engine ${engine}; set DOCKER_HOST to that`;
    console.log(`left ${name}: ${why}`);
  }
  if (removed.length === 0) console.log("nothing to remove");
  return "ok";
}
