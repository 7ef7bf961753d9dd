import { randomUUID } from "node:crypto";
import { InputError, InterruptError, messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { sweepClusters } from "../../providers/kind/ownership.js";
import { withEngine } from "../../providers/kind/engine/engine.js";
import { unprovenNotice } from "../../model/catalogue.js";
import type { Emit } from "../../model/events.js";
import type { Notice, Run } from "../../model/results.js";
import { openReporter } from "../../report/record/reporter.js";
import type { TargetOptions } from "../../providers/kind/target.js";
import type { RunOptions } from "../../runner/options.js";
import { reportStepError } from "../../runner/steps.js";
import { Cases } from "./cases.js";
import type { Learnt, LiveContext } from "./live.js";
import { isWorthBooting, planFile } from "../../config/plan/file.js";
import { chooseKubelet } from "../../config/plan/target.js";
import { readUserFile } from "../../config/read/user-files.js";

export interface VerifyRequest extends TargetOptions, Pick<RunOptions, "keep" | "timeoutScale" | "args"> {
  file: string;
  offline: boolean;
  apply: boolean;
  reportFolder: string;
}

/** Lends an engine that has been cleared of what killed runs left. */
async function onEngine(
  base: Omit<LiveContext, "engine" | "facts">,
  use: (context: LiveContext) => Promise<void>,
): Promise<void> {
  await withEngine(base.signal, async (engine) => {
    const facts = await engine.facts(base.signal);
    base.emit({
      type: "host-known",
      host: { cgroupVersion: facts.cgroupVersion, cpus: facts.cpus, engine: `Docker ${facts.version}` },
    });
    for (const name of await sweepClusters(engine, { alsoKept: false }))
      base.say(`removed ${name}, which a killed run left`);
    await use({ ...base, engine, facts });
  });
}

/** Checks a file, proves it on a cluster unless that is unwanted or pointless, and writes the reports. */
export async function executeVerify(request: VerifyRequest, signal: AbortSignal): Promise<Run> {
  const file = await readUserFile(request.file, signal);
  const release = await chooseKubelet(request, file.cluster, signal);
  const plan = planFile(file, release, request.apply);
  const { id, version, kubelet } = release.target;
  const cases = new Cases(plan, file.name, id);
  const planned = cases.planned();

  const reporter = await openReporter({ folder: request.reportFolder });
  let isStepWrong = false;
  const emit: Emit = (event) => {
    isStepWrong ||= event.type === "case-finished" && event.result.outcome !== "passed";
    reporter.emit(event);
  };
  const notify = (notice: Notice): void => emit({ type: "notice", notice });
  const header = {
    id: randomUUID(),
    args: request.args,
    startedAt: new Date().toISOString(),
    planHash: shortHash(planned),
  };
  const target = {
    id,
    version: version.toString(),
    kubelet: kubelet && { file: kubelet.file, sha256: kubelet.sha256 },
  };
  emit({ type: "run-started", header: { ...header, command: "verify", strict: false }, targets: [target], planned });

  const isBooting = !request.offline && isWorthBooting(plan);
  const unprovenRelease = unprovenNotice(version);
  if (unprovenRelease) notify({ level: "warning", text: unprovenRelease });
  cases.notices().forEach(notify);
  const learnt: Learnt = { refusals: [], seen: new Map() };
  const { seen } = learnt;
  let unproven = request.offline ? undefined : "not proven: fix the errors first, as nothing was booted";
  let badInput: InputError | undefined;
  try {
    if (isBooting) {
      const { LiveProof } = await import("./live.js");
      const say = (text: string): void => notify({ level: "info", text });
      const isWrong = (): boolean => cases.results(seen).some(({ outcome }) => outcome === "failed");
      const warn = (text: string): void => notify({ level: "warning", text });
      const base = { signal, say, warn, mirror: request.mirror, emit, options: request, reportFolder: reporter.folder };
      await onEngine(base, (context) => new LiveProof(context, plan, release, learnt).run(isWrong));
    }
  } catch (error) {
    unproven = `not proven: ${signal.aborted ? messageOf(signal.reason) : "the node did not come up"}`;
    if (error instanceof InputError) badInput = error;
    if (!isStepWrong && !signal.aborted)
      reportStepError(emit, { id: "engine", target: id, title: "has an engine" }, error);
  }

  const judged = new Cases({ ...plan, diagnostics: [...plan.diagnostics, ...learnt.refusals] }, file.name, id);
  for (const result of judged.results(seen, unproven)) emit({ type: "case-finished", result });
  cases.tables(seen).forEach(notify);
  if (request.offline) notify({ level: "info", text: "checked offline: no setting was proven on a live kubelet" });
  const interruptedBy = signal.reason instanceof InterruptError ? signal.reason.signal : undefined;
  emit({ type: "run-finished", finishedAt: new Date().toISOString(), interruptedBy });
  const run = await reporter.close();
  if (badInput) throw badInput;
  return run;
}
