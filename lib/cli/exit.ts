import { sharedController } from "../base/abort.js";
import { explain, InputError, InterruptError, KubeletError, NodeproofError, type StopSignal } from "../base/errors.js";
import type { Verdict } from "../model/verdict.js";
import { print } from "../report/console/terminal.js";
import { writeLastError } from "./action/last-error.js";

export const BAD_INPUT = 2;
const BY_VERDICT: Record<Verdict, number> = { ok: 0, wrong: 1, "no-answer": 3 };
const BY_SIGNAL: Record<StopSignal, number> = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

async function report(error: unknown): Promise<number> {
  if (error instanceof InterruptError) return BY_SIGNAL[error.signal];
  // An error of the system, such as EACCES, names its cause well enough.
  const understood = error instanceof NodeproofError || (error instanceof Error && "syscall" in error);
  const detail = understood || !(error instanceof Error) ? explain(error) : `a bug in nodeproof: ${error.stack}`;
  print(`nodeproof: ${detail}`, process.stderr);
  await writeLastError({ message: detail, location: error instanceof InputError ? error.location : undefined });
  if (error instanceof InputError) return BAD_INPUT;
  return BY_VERDICT[error instanceof KubeletError ? "wrong" : "no-answer"];
}

/** Runs a command, which a signal only asks to stop, and ends the process with the code that the outcome calls for. */
export async function runCommand(command: (signal: AbortSignal) => Promise<Verdict>): Promise<void> {
  const controller = sharedController();
  for (const name of Object.keys(BY_SIGNAL) as StopSignal[])
    process.on(name, () => controller.abort(new InterruptError(name)));
  // A reader that goes away, as `| head` does, must not cut clean-up short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

  const code = await command(controller.signal).then((verdict) => BY_VERDICT[verdict], report);
  process.exitCode = controller.signal.aborted ? await report(controller.signal.reason) : code;
  // Open connections would keep the process alive, but what was printed must get out first.
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  process.exit();
}
