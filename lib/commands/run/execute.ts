import { randomUUID } from "node:crypto";
import { InputError, InterruptError, messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { sweepClusters } from "../../providers/kind/ownership.js";
import { withEngine, type Engine } from "../../providers/kind/engine/engine.js";
import { sweepScratch } from "../../providers/kind/engine/scratch.js";
import { resolveNodeImage } from "../../providers/kind/image/node-image.js";
import { unprovenNotice } from "../../model/catalogue.js";
import type { Run } from "../../model/results.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { Reporter } from "../../report/record/reporter.js";
import { notRun } from "./kind-cluster.js";
import { hasBailed, type RunContext } from "../../runner/context.js";
import { discoverSpecs, emptyFileWarnings } from "../../runner/lane-host/lane-process.js";
import { SpecResults } from "../../runner/schedule/spec-results.js";
import type { RunOptions } from "../../runner/options.js";
import { makePlan, select, type Plan } from "../../runner/plan/plan.js";
import { reportStepError } from "../../runner/steps.js";
import { runKindTarget } from "./kind-target.js";
import { namedTargets } from "../../providers/kind/target.js";
import { overriddenFields, userFields } from "../../config/user-settings.js";

const PLANNING_GRACE_MS = 5000;

/** Planning is short, and a run that is interrupted during it still owes its reports. Only a step that hangs is ended. */
function afterGrace(signal: AbortSignal): AbortSignal {
  const late = new AbortController();
  const start = (): void => void setTimeout(() => late.abort(signal.reason), PLANNING_GRACE_MS).unref();
  if (signal.aborted) start();
  else signal.addEventListener("abort", start);
  return late.signal;
}

/** Checks the options and plans the run. It boots nothing, and needs an engine only to read the version of --image. */
export async function planRun(
  options: RunOptions,
  signal: AbortSignal,
  imageVersion = (image: string): KubernetesVersion | Promise<KubernetesVersion> =>
    withEngine(signal, async (engine) => {
      const context = { engine, signal, say: console.error, mirror: options.mirror };
      return (await resolveNodeImage(context, { image })).version;
    }),
): Promise<Plan> {
  const declared = await discoverSpecs(options.specFiles, afterGrace(signal));
  const selected = await select(declared, options, afterGrace(signal));
  const plan = makePlan(selected, await namedTargets(options, imageVersion), options);
  const unproven = unprovenNotice(...plan.targets.map(({ version }) => version));
  return { ...plan, warnings: [...emptyFileWarnings(options.specFiles, declared), ...(unproven ? [unproven] : [])] };
}

function announce(
  { specs, targets, warnings = [] }: Plan,
  options: RunOptions,
  { say, warn }: Pick<RunContext, "say" | "warn">,
): void {
  if (specs.length === 0) say("this shard has no spec");
  if (options.versions.length === 0 && !options.image) {
    for (const { id } of targets) {
      const suites = new Set(specs.filter((spec) => spec.case.target === id).map((spec) => spec.case.suite));
      say(`no version was named, so Kubernetes ${id} was chosen for ${[...suites].join(", ")}`);
    }
  }
  const user = userFields(options);
  const overridden = new Set(
    specs.flatMap(({ requirements }) => overriddenFields(user, requirements.settings.kubelet ?? {})),
  );
  if (overridden.size > 0) warn(`some specs override your ${[...overridden].join(", ")}; each says so in its notes`);
  for (const text of [...warnings, ...(options.fileWarnings ?? [])]) warn(text);
}

async function runOnEngine(plan: Plan, engine: Engine, base: Omit<RunContext, "engine" | "facts">): Promise<void> {
  const facts = await engine.facts(base.signal);
  const context = { ...base, engine, facts };
  const host = { cgroupVersion: facts.cgroupVersion, cpus: facts.cpus, engine: `Docker ${facts.version}` };
  base.emit({ type: "host-known", host });
  await sweepScratch();
  for (const name of await sweepClusters(engine, { alsoKept: false }))
    base.say(`removed ${name}, which a killed run left`);
  for (const target of plan.targets) {
    if (base.signal.aborted || hasBailed(context)) return;
    await runKindTarget(
      context,
      target,
      plan.specs.filter((spec) => spec.case.target === target.id),
    );
  }
}

/** Runs a plan, and closes the reporter however that ends. Trouble with the host is in the result, not thrown. */
export async function executePlan(
  plan: Plan,
  options: RunOptions,
  reporter: Reporter,
  signal: AbortSignal,
): Promise<Run> {
  const { emit, folder } = reporter;
  const { args, shard, strict, mirror, runtime, kubeletConfig, kindConfig } = options;
  const results = new SpecResults(emit, options);
  const say = (text: string): void => emit({ type: "notice", notice: { level: "info", text } });
  const warn = (text: string): void => emit({ type: "notice", notice: { level: "warning", text } });
  emit({
    type: "run-started",
    header: {
      id: randomUUID(),
      command: "run",
      args,
      startedAt: new Date().toISOString(),
      planHash: plan.hash,
      shard,
      strict,
      configs: (kubeletConfig ?? kindConfig) && {
        kubelet: kubeletConfig && shortHash(kubeletConfig),
        kind: kindConfig && shortHash(kindConfig),
      },
    },
    targets: plan.targets.map(({ id, version, kubelet }) => ({
      id,
      version: version.toString(),
      kubelet: kubelet && { file: kubelet.file, sha256: kubelet.sha256 },
      runtime: runtime && { folder: runtime.folder, sha256: runtime.sha256 },
    })),
    planned: plan.specs.map((spec) => spec.case),
  });
  announce(plan, options, { say, warn });
  for (const spec of plan.specs) {
    const message = spec.requirements.inapplicable;
    if (message) results.settle(spec, { outcome: "skipped", skippedFor: "version", problem: { message } });
  }

  let badInput: InputError | undefined;
  try {
    const base = {
      signal,
      say,
      warn,
      emit,
      options,
      mirror,
      results,
      reportFolder: folder,
      userFields: userFields(options),
    };
    if (plan.specs.length > 0) await withEngine(signal, (engine) => runOnEngine(plan, engine, base));
  } catch (error) {
    if (error instanceof InputError) badInput = error;
    else if (!signal.aborted)
      reportStepError(emit, { id: "engine", target: plan.targets[0]?.id ?? "", title: "has an engine" }, error);
    if (!signal.aborted) results.settleRest(plan.specs, notRun(error));
  }

  const message = signal.aborted ? `not run: ${messageOf(signal.reason)}` : "not run: --bail stopped the run";
  results.settleRest(plan.specs, { outcome: "skipped", skippedFor: "stopped", problem: { message } });
  const interruptedBy = signal.reason instanceof InterruptError ? signal.reason.signal : undefined;
  emit({ type: "run-finished", finishedAt: new Date().toISOString(), interruptedBy });
  const run = await reporter.close();
  if (badInput) throw badInput;
  return run;
}
