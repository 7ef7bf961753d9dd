// The step of action.yml that runs a command. Its inputs arrive in variables.
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { explain, InputError } from "../../base/errors.js";
import { defuse } from "../../report/console/terminal.js";
import { RESULTS_FILE } from "../../report/store/stored.js";
import { BAD_INPUT } from "../exit.js";
import { readArguments, valuesOf } from "./arguments.js";
import { invoke } from "./invoke.js";
import { setOutput, tellEnding, tellReport } from "./job.js";
import { lendPackage } from "./project.js";
import { handBack, needsEngine, raiseLimits, rootPrefix, setupArguments } from "./runner.js";

const NO_ANSWER = 3;

function isOn(input: "prepare" | "upload"): boolean {
  const value = process.env[`INPUT_${input.toUpperCase()}`] || "true";
  if (/^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  throw new InputError(`${input} is "${value}"`, "Give true or false.");
}

/** Changes when the folder gets a new report, so that an earlier one is not taken for this command's. */
function reportStamp(folder: string): string | undefined {
  try {
    const { ino, mtimeMs } = statSync(join(folder, RESULTS_FILE));
    return `${ino} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}

async function runAndTell(root: string[], args: string[]): Promise<number> {
  const name = `nodeproof-${randomBytes(4).toString("hex")}`;
  const { ARTIFACTS, RUNNER_TEMP } = process.env;
  const folder = resolve(valuesOf(args, "--report-dir").at(-1) || ARTIFACTS || join(RUNNER_TEMP || tmpdir(), name));
  const earlier = reportStamp(folder);
  // Set ahead, so that a step that is killed still has its report uploaded.
  setOutput("report-dir", folder);
  setOutput("artifact-name", name);

  const giveBack = valuesOf(args, "--spec").length > 0 ? lendPackage() : undefined;
  const ending = await invoke(root, args, { ARTIFACTS: folder }).finally(giveBack);
  const isReported = ![undefined, earlier].includes(reportStamp(folder));
  if (isReported) {
    await handBack(root, folder);
    await tellReport(folder);
  } else setOutput("report-dir", "");
  if (!isReported || ending.error) tellEnding(isReported ? { ...ending, stdout: "" } : ending);
  return ending.exitCode;
}

async function act(): Promise<number> {
  const args = readArguments(process.env.INPUT_ARGS ?? "");
  isOn("upload");
  if (!isOn("prepare") || !needsEngine(args)) return runAndTell([], args);
  const root = await rootPrefix();
  await raiseLimits(root);
  const setup = args[0] === "setup" ? undefined : await invoke(root, setupArguments(args));
  // A bad version is the command's to explain.
  if (!setup || setup.exitCode === 0 || setup.exitCode === BAD_INPUT) return runAndTell(root, args);
  tellEnding(setup);
  return setup.exitCode;
}

const exitCode = await act().catch((error: unknown) => {
  const code = error instanceof InputError ? BAD_INPUT : NO_ANSWER;
  const stderr = `nodeproof: ${explain(error)}`;
  console.error(defuse(stderr));
  tellEnding({ exitCode: code, stdout: "", stderr, error: { message: explain(error) } });
  return code;
});
setOutput("exit-code", exitCode);
process.exitCode = exitCode;
