// Runs `nodeproof run` with these arguments on an engine in an emulated machine, which has cgroup v2 and no network.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { HostError, InputError } from "../lib/base/errors.js";
import { withLock } from "../lib/base/lock.js";
import { packageRoot } from "../lib/base/paths.js";
import { BAD_INPUT, runCommand } from "../lib/cli/exit.js";
import { versionList } from "../lib/cli/options/values.js";
import type { Verdict } from "../lib/model/verdict.js";
import { findProgram, isLinuxRoot } from "../lib/providers/kind/engine/programs.js";
import { ensureDisks } from "./guest/disks.js";
import { ENGINE_ENV, withGuest } from "./guest/machine.js";
import type { Qemu } from "./guest/qemu.js";
import { CLI } from "./run-cli.js";

/** Not the default, because more CPUs than the host has make the guest slower. */
const SMT_OPTION = "--smt";
/** Of an option that is given twice, the last counts. */
const DEFAULTS = ["--timeout-scale=10", "--lanes=1", `--kind-config=${join(packageRoot, "scripts/guest/kind.yaml")}`];
const VERDICTS: Record<number, Verdict> = { 0: "ok", 1: "wrong" };

function assertHostIsFit(): void {
  if (!isLinuxRoot() || process.arch !== "x64") throw new HostError("the guest needs root on x86-64 Linux");
  const missing = ["qemu-system-x86_64", "mkfs.ext4", "mmdebstrap", "ip"].filter((program) => !findProgram(program));
  if (missing.length > 0) {
    const fix = "Install qemu-system-x86, e2fsprogs, mmdebstrap and iproute2.";
    throw new HostError(`${missing.join(" and ")} is not installed`, fix);
  }
}

/** nodeproof itself is not emulated. An interrupt is passed on, so that it writes the results that it has. */
async function runBeside(qemu: Qemu, args: string[], signal: AbortSignal): Promise<number | undefined> {
  const command = [process.execPath, CLI, "run", ...DEFAULTS, ...args, "--image-source=packages"];
  const { exitCode } = await execa("nsenter", qemu.beside(command), {
    env: ENGINE_ENV,
    stdio: "inherit",
    reject: false,
    cancelSignal: signal,
    killSignal: "SIGINT",
    forceKillAfterDelay: false,
  });
  return exitCode;
}

await runCommand(async (signal) => {
  const smt = process.argv.includes(SMT_OPTION);
  const args = process.argv.slice(2).filter((argument) => argument !== SMT_OPTION);
  const { values } = parseArgs({ args, options: { kubernetes: { type: "string" } }, strict: false });
  const versions = versionList(typeof values.kubernetes === "string" ? values.kubernetes : undefined);
  if (versions.length === 0)
    throw new InputError("the guest cannot fetch an image, so it must be given one", "Add --kubernetes 1.34.");
  assertHostIsFit();

  // Two machines must not write to one disk.
  const exitCode = await withLock("guest", signal, async () => {
    const disks = await ensureDisks(versions, signal);
    return withGuest(disks, { smt, reuse: "reuse" in values }, signal, (qemu) => runBeside(qemu, args, signal));
  });
  if (exitCode === BAD_INPUT) throw new InputError("nodeproof refused its arguments", "See its message above.");
  return VERDICTS[exitCode ?? NaN] ?? "no-answer";
});
