// Runs specs, then again with one field withheld from the kubelet, and writes which spec notices each to mutants.md.
// Usage: npm run mutants -- [--field REGEX] [--grep REGEX] [--after DIR] [--most-specs N] [--kubernetes VERSION]
//   [--report-dir DIR] [--reuse]
import { join } from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../lib/base/errors.js";
import { replaceFileSync } from "../lib/base/whole-file.js";
import { runCommand } from "../lib/cli/exit.js";
import { parseRunOptions } from "../lib/cli/options/run.js";
import { patterns, wholeNumber } from "../lib/cli/options/values.js";
import { executePlan } from "../lib/commands/run/execute.js";
import { versionCatalogue } from "../lib/model/catalogue.js";
import { verdictOf, type Verdict } from "../lib/model/verdict.js";
import { withCondaPackages } from "../lib/providers/kind/engine/conda.js";
import { print } from "../lib/report/console/terminal.js";
import { chooseReportFolder, openReporter } from "../lib/report/record/reporter.js";
import { discoverSpecs } from "../lib/runner/lane-host/lane-process.js";
import { planRun } from "../lib/runner/plan/plan-run.js";
import { memoryAtHelp } from "./kubelet-facts-memory.js";
import { GoTypes } from "./kubelet-facts-types.js";
import { fieldsOf, idOf, readExcuses, type Excuses, type Field } from "./mutants/fields.js";
import { Hunt } from "./mutants/hunt.js";
import { PUBLISHED, readLedger, readTrials, refuseToLoseTrials, storeTrials, type Ledger } from "./mutants/ledger.js";
import { mutantsPage, wholeScoreOf } from "./mutants/table.js";

const { values } = parseArgs({
  options: {
    after: { type: "string" },
    field: { type: "string", multiple: true },
    grep: { type: "string", multiple: true },
    kubernetes: { type: "string", default: versionCatalogue().packages.at(-1)!.version },
    "most-specs": { type: "string", default: "6" },
    "report-dir": { type: "string" },
    reuse: { type: "boolean" },
  },
});
const { after, grep, kubernetes, reuse } = values;

async function chosenFields(excuses: Excuses, signal: AbortSignal): Promise<Field[]> {
  const wanted = patterns("--field", values.field);
  const types = await withCondaPackages(
    [`kubernetes-node=${kubernetes}`],
    signal,
    async (folder) => new GoTypes(await memoryAtHelp(join(folder, "kubelet"))),
  );
  const fields = fieldsOf((name) => types.struct(name), excuses).filter(
    (field) => wanted.length === 0 || wanted.some((pattern) => pattern.test(idOf(field))),
  );
  if (fields.length > 0) return fields;
  throw new InputError("--field matches no field", 'It is tried on names such as "pod Probe.periodSeconds".');
}

async function earlierTrials(signal: AbortSignal): Promise<Ledger> {
  if (after === undefined) return {};
  const titles = (await discoverSpecs(undefined, signal)).map(({ title }) => title);
  return readLedger(after, kubernetes, titles);
}

async function mutate(signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions({ grep, kubernetes, reuse, imageSource: "packages" });
  const mostSpecs = wholeNumber("--most-specs", values["most-specs"], 1, 1000);
  const folder = chooseReportFolder(values["report-dir"]);
  refuseToLoseTrials(folder, after);
  const [earlier, excuses] = [await earlierTrials(signal), readExcuses()];
  const hunt = new Hunt(await chosenFields(excuses, signal), {
    mostSpecs,
    earlier,
    published: (await readTrials(PUBLISHED)).fields,
    relaysAll: grep !== undefined,
    repeats: values.field !== undefined,
    onTrial: (field, title, { outcome }) => {
      if (outcome === "caught") print(`caught    ${idOf(field)}: ${title}`);
      store();
    },
  });
  const file = join(folder, "mutants.md");
  const store = (): string => {
    const trials = { kubernetes, fields: hunt.ledger() };
    storeTrials(folder, trials);
    replaceFileSync(file, mutantsPage(trials, excuses));
    return wholeScoreOf(trials, excuses);
  };
  const plan = await planRun(options, signal);
  const reporter = await openReporter({ folder });
  store();
  const run = await executePlan(plan, { ...options, mutator: (subjects) => hunt.among(subjects) }, reporter, signal);
  signal.throwIfAborted();
  print(`${store()} The table is ${file}`);
  return verdictOf(run);
}

await runCommand(mutate);
