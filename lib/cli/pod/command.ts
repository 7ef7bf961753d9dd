import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { exec } from "../../base/exec.js";
import type { Verdict } from "../../model/verdict.js";
import { RESULTS_FILE } from "../../report/store/stored.js";
import { invoke, type Ending } from "../action/invoke.js";
import { BAD_INPUT } from "../exit.js";
import type { Account } from "./account.js";

const OWN_OPTIONS = /^--(kubeconfig|context|report-dir|shard)(=|$)/;
const TAR_SECONDS = 600;

export function assertArguments([command, ...rest]: string[]): void {
  if (command !== "run" && command !== "verify")
    throw new InputError("the container's args name no command", "Begin them with run or verify.");
  const taken = rest.find((word) => OWN_OPTIONS.test(word));
  if (taken) throw new InputError(`the pod sets ${taken.split("=")[0]} itself`, "Take it out of the container's args.");
}

/** Runs nodeproof on the pod's own cluster, and packs its report, if it has written one. */
export async function runAndPack(
  [command = "", ...rest]: string[],
  { kubeconfig, scratch }: Account,
  archive: string,
): Promise<Ending & { hasReport: boolean }> {
  const folder = join(scratch, "report");
  const ending = await invoke([], [command, "--kubeconfig", kubeconfig, "--report-dir", folder, ...rest]);
  const hasReport = existsSync(join(folder, RESULTS_FILE));
  if (hasReport) await pack(folder, archive);
  return { ...ending, hasReport };
}

export async function pack(folder: string, archive: string): Promise<void> {
  await exec("tar", ["-czf", archive, "-C", folder, "."], { patience: TAR_SECONDS });
}

export function verdictOf({ exitCode }: Ending): Verdict {
  if (exitCode === BAD_INPUT) throw new InputError("nodeproof has refused its input", "Mend the container's args.");
  return exitCode === 0 ? "ok" : exitCode === 1 ? "wrong" : "no-answer";
}
