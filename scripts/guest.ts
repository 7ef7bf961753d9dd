// Runs `nodeproof run` with these arguments in an emulated machine that has cgroup v2 and no network.
import { parseArgs } from "node:util";
import { HostError, InputError } from "../lib/base/errors.js";
import { withLock } from "../lib/base/lock.js";
import { runCommand } from "../lib/cli/exit.js";
import { versionList } from "../lib/cli/options/values.js";
import { findProgram, isLinuxRoot } from "../lib/providers/kind/engine/programs.js";
import { withScratch } from "../lib/providers/kind/engine/scratch.js";
import type { Verdict } from "../lib/model/verdict.js";
import { chooseReportFolder } from "../lib/report/store/folder.js";
import { bootGuest } from "./guest/machine.js";
import { exitCodeOn, packPayload, unpackReport } from "./guest/payload.js";
import { ensureSystem } from "./guest/system.js";

/** Not the default, because more CPUs than the host has make the guest slower. */
const SMT_OPTION = "--smt";
const VERDICTS: Record<string, Verdict> = { 0: "ok", 1: "wrong" };

function assertHostIsFit(): void {
  if (!isLinuxRoot() || process.arch !== "x64") throw new HostError("the guest needs root on x86-64 Linux");
  const missing = ["qemu-system-x86_64", "mkfs.ext4", "e2fsck", "debugfs"].filter((program) => !findProgram(program));
  if (missing.length > 0)
    throw new HostError(`${missing.join(" and ")} is not installed`, "Install qemu-system-x86 and e2fsprogs.");
}

await runCommand(async (signal) => {
  const smt = process.argv.includes(SMT_OPTION);
  const args = process.argv.slice(2).filter((argument) => argument !== SMT_OPTION);
  const text = { type: "string" } as const;
  const options = { kubernetes: text, "report-dir": text };
  const values = parseArgs({ args, options, strict: false }).values as Partial<Record<keyof typeof options, string>>;
  const versions = versionList(values.kubernetes);
  if (versions.length === 0)
    throw new InputError("the guest cannot fetch an image, so it must be given one", "Add --kubernetes 1.34.");
  assertHostIsFit();
  const folder = chooseReportFolder(values["report-dir"]);

  // Two machines must not write to one disk.
  const exitCode = await withLock("guest", signal, async () => {
    const system = await ensureSystem(signal);
    return withScratch(async (scratch) => {
      const payload = await packPayload(scratch, versions, args, signal);
      // A run takes hours, so an interrupted one keeps the results that it has.
      await bootGuest(system, payload, smt, signal).finally(() => unpackReport(payload, folder));
      return exitCodeOn(payload);
    });
  });
  if (exitCode === "2") throw new InputError("nodeproof in the guest refused its arguments", "See its message above.");
  return VERDICTS[exitCode] ?? "no-answer";
});
