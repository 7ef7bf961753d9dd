// Runs specs, then again with one field withheld from the kubelet, and writes which spec notices each to mutants.md.
// Usage: npm run mutants -- [--field REGEX] [--grep REGEX] [--after DIR] [--kubernetes VERSION] [--report-dir DIR] [--reuse]
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { InputError } from "../lib/base/errors.js";
import { runCommand } from "../lib/cli/exit.js";
import { parseRunOptions } from "../lib/cli/options/run.js";
import { patterns } from "../lib/cli/options/values.js";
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
import { readCatches, refuseToLoseCatches, storeCatches, type Catches } from "./mutants/catches.js";
import { fieldsOf, idOf, readExcuses, type Field } from "./mutants/fields.js";
import { Hunt } from "./mutants/hunt.js";
import { scoreOf, tableOf } from "./mutants/table.js";

const { values } = parseArgs({
  options: {
    after: { type: "string" },
    field: { type: "string", multiple: true },
    grep: { type: "string", multiple: true },
    kubernetes: { type: "string", default: versionCatalogue().packages.at(-1)!.version },
    "report-dir": { type: "string" },
    reuse: { type: "boolean" },
  },
});
const { after, grep, kubernetes, reuse } = values;

async function chosenFields(signal: AbortSignal): Promise<Field[]> {
  const wanted = patterns("--field", values.field);
  const types = await withCondaPackages(
    [`kubernetes-node=${kubernetes}`],
    signal,
    async (folder) => new GoTypes(await memoryAtHelp(join(folder, "kubelet"))),
  );
  const fields = fieldsOf((name) => types.struct(name), readExcuses()).filter(
    (field) => wanted.length === 0 || wanted.some((pattern) => pattern.test(idOf(field))),
  );
  if (fields.length > 0) return fields;
  throw new InputError("--field matches no field", 'It is tried on names such as "pod Probe.periodSeconds".');
}

async function earlierCatches(signal: AbortSignal): Promise<Catches> {
  if (after === undefined) return {};
  const titles = (await discoverSpecs(undefined, signal)).map(({ title }) => title);
  return readCatches(after, kubernetes, titles);
}

async function mutate(signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions({ grep, kubernetes, reuse, imageSource: "packages" });
  const folder = chooseReportFolder(values["report-dir"]);
  refuseToLoseCatches(folder, after);
  const earlier = await earlierCatches(signal);
  const fields = await chosenFields(signal);
  const plan = await planRun(options, signal);
  const reporter = await openReporter({ folder });
  const store = (): void => storeCatches(folder, kubernetes, hunt.catches());
  const onCaught = ({ name }: Field, title: string): void => {
    print(`caught    ${name}: ${title}`);
    store();
  };
  const hunt = new Hunt(fields, onCaught, earlier);
  store();
  const run = await executePlan(plan, { ...options, mutator: (subjects) => hunt.among(subjects) }, reporter, signal);
  signal.throwIfAborted();
  const specs = grep ? `the specs that match ${grep.map((text) => `\`${text}\``).join(" or ")}` : "all specs";
  const file = join(folder, "mutants.md");
  const kept = fields.filter((field) => idOf(field) in earlier).length;
  const rest = kept > 0 ? `, and has taken ${kept} of the catches from an earlier run` : "";
  const method = `\`npm run mutants\` has tried ${specs} on Kubernetes ${kubernetes}${rest}.`;
  await writeFile(file, tableOf([...hunt.fates], method));
  print(`${scoreOf([...hunt.fates])} The table is ${file}`);
  return verdictOf(run);
}

await runCommand(mutate);
