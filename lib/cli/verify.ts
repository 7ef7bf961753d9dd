import { InputError } from "../base/errors.js";
import { verdictOf, type Verdict } from "../model/verdict.js";
import { chooseReportFolder } from "../report/store/folder.js";
import { executeVerify } from "../commands/verify/execute.js";
import { parseTargetOptions, type RawTargetOptions } from "./options/target.js";
import { parseExistingOptions, type RawExistingOptions } from "./options/existing.js";
import { oneOf, setPace } from "./options/values.js";

/** The options of `verify`, as commander hands them over. */
export interface VerifyOptions extends RawTargetOptions, RawExistingOptions {
  offline?: boolean;
  apply?: boolean;
  keep?: string;
  reportDir?: string;
  timeoutScale?: string;
}

export async function verify(file: string | undefined, options: VerifyOptions, signal: AbortSignal): Promise<Verdict> {
  const { offline = false, apply = false } = options;
  const existing = parseExistingOptions(options);
  setPace(options);
  const common = { reportFolder: chooseReportFolder(options.reportDir), args: process.argv.slice(2) };
  if (existing) {
    const { verifyNodes } = await import("../commands/verify/existing/execute.js");
    return verdictOf(await verifyNodes({ ...common, existing, file }, signal));
  }
  if (file === undefined)
    throw new InputError(
      "verify needs a file",
      "Give a kind or kubelet config, or --kubeconfig to compare a cluster's nodes.",
    );
  const target = parseTargetOptions(options);
  if (target.versions.length > 1) {
    throw new InputError("verify takes one version, but --kubernetes names several", "Run it once for each.");
  }
  const keep = oneOf("--keep", options.keep ?? "never", ["never", "failed", "always"]);
  if (offline && keep !== "never") {
    throw new InputError("--offline and --keep contradict each other", "Offline there is no cluster: give only one.");
  }
  return verdictOf(await executeVerify({ ...target, ...common, file, offline, apply, keep }, signal));
}
