import { verdictOf, type Verdict } from "../model/verdict.js";
import { chooseReportFolder, openReporter } from "../report/reporter.js";
import { executePlan, planRun } from "../run/execute.js";
import { assertApplicable } from "../run/plan.js";
import { parseRunOptions, type RawRunOptions } from "./run-options.js";

export async function run(raw: RawRunOptions, signal: AbortSignal): Promise<Verdict> {
  const options = await parseRunOptions(raw);
  // Planning is short, and a run that is interrupted during it still owes its reports.
  const plan = await planRun(options, options.image ? signal : new AbortController().signal);
  assertApplicable(plan);
  const reporter = await openReporter({ folder: chooseReportFolder(raw.reportDir) });
  return verdictOf(await executePlan(plan, options, reporter, signal));
}
