import { InputError } from "../base/errors.js";
import { verdictOf, type Verdict } from "../model/verdict.js";
import { chooseReportFolder } from "../report/store/folder.js";
import { executeVerify } from "../commands/verify/execute.js";
import { parseTargetOptions, type RawTargetOptions } from "./options/target.js";
import { oneOf, timeoutScaleOf } from "./options/values.js";

/** The options of `verify`, as commander hands them over. */
export interface VerifyOptions extends RawTargetOptions {
  offline?: boolean;
  apply?: boolean;
  keep?: string;
  reportDir?: string;
  timeoutScale?: string;
}

export async function verify(file: string, options: VerifyOptions, signal: AbortSignal): Promise<Verdict> {
  const { offline = false, apply = false } = options;
  const target = parseTargetOptions(options);
  if (target.versions.length > 1) {
    throw new InputError("verify takes one version, but --kubernetes names several", "Run it once for each.");
  }
  const keep = oneOf("--keep", options.keep ?? "never", ["never", "failed", "always"]);
  if (offline && keep !== "never") {
    throw new InputError("--offline and --keep contradict each other", "Offline there is no cluster: give only one.");
  }
  const timeoutScale = timeoutScaleOf(options.timeoutScale);
  const reportFolder = chooseReportFolder(options.reportDir);
  const request = { ...target, file, offline, apply, keep, timeoutScale, reportFolder, args: process.argv.slice(2) };
  return verdictOf(await executeVerify(request, signal));
}
