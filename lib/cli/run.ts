import { verdictOf, type Verdict } from "../model/verdict.js";
import { chooseReportFolder, openReporter } from "../report/record/reporter.js";
import { plural } from "../report/view/text.js";
import { planRun } from "../runner/plan/plan-run.js";
import { executePlan } from "../commands/run/execute.js";
import { assertApplicable } from "../runner/plan/plan.js";
import { parseRunOptions, type RawRunOptions } from "./options/run.js";

export async function run(raw: RawRunOptions, signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions(raw);
  const plan = await planRun(options, signal);
  assertApplicable(plan);
  if (plan.forBothSides?.length && options.grep.length + options.labels.length > 0)
    plan.notes?.push(`left out ${plural(plan.forBothSides.length, "spec")} that only qualify can run, with two sides`);
  const reporter = await openReporter({ folder: chooseReportFolder(raw.reportDir) });
  return verdictOf(await executePlan(plan, options, reporter, signal));
}
