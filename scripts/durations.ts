// Rewrites fixtures/durations.json from the reports of whole runs: npm run durations -- DIR...
import { writeFile } from "node:fs/promises";
import { readResults } from "../lib/report/store/stored.js";
import { discoverSpecs } from "../lib/runner/lane-host/lane-process.js";
import { DURATIONS_FILE, measuredFor } from "../lib/runner/plan/durations.js";
import { specId } from "../lib/runner/plan/select.js";

const reports = await Promise.all(process.argv.slice(2).map(readResults));
const passes = reports
  .flatMap(({ runs }) => runs.flatMap(({ cases }) => cases))
  .filter((it) => it.outcome === "passed");
const ids = (await discoverSpecs(undefined, new AbortController().signal)).map(specId).sort();
const durations = ids.map((id) => {
  const times = passes.filter((result) => result.id === id).map(({ seconds }) => seconds);
  // A spec that these runs skipped keeps its figure.
  return [id, times.length > 0 ? Math.ceil(Math.min(...times)) : measuredFor(id).estimate];
});
await writeFile(DURATIONS_FILE, `${JSON.stringify(Object.fromEntries(durations), null, 2)}\n`);
