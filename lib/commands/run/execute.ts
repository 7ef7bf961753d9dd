import { setFlagsFromString } from "node:v8";
import { messageOf } from "../../base/errors.js";
import { shortHash } from "../../base/text.js";
import { overriddenFields, userFields } from "../../config/user-settings.js";
import type { ClusterIdentity, Run, Target } from "../../model/results.js";
import type { ExistingOptions } from "../../providers/existing/target.js";
import type { Reporter } from "../../report/record/reporter.js";
import type { RunContext } from "../../runner/context.js";
import { recordOfSides, type RunOptions } from "../../runner/options.js";
import type { Plan, PlannedTarget } from "../../runner/plan/plan.js";
import { SpecResults } from "../../runner/schedule/spec-results.js";
import { runSession, type Session } from "../../runner/session.js";

export function recordOf(target: PlannedTarget, { runtime, sides }: RunOptions): Target {
  const named = { id: target.id, version: target.version.toString() };
  if ("node" in target) return { ...named, node: target.node, software: target.software };
  return {
    ...named,
    sides: sides && recordOfSides(sides),
    kubelet: target.kubelet && { file: target.kubelet.file, sha256: target.kubelet.sha256 },
    runtime: runtime && { folder: runtime.folder, sha256: runtime.sha256 },
  };
}

export function configHashes({ kubeletConfig, kindConfig }: RunOptions): Run["configs"] {
  if (!kubeletConfig && !kindConfig) return undefined;
  return { kubelet: kubeletConfig && shortHash(kubeletConfig), kind: kindConfig && shortHash(kindConfig) };
}

async function clusterOf(existing: ExistingOptions, signal: AbortSignal): Promise<ClusterIdentity> {
  const { identityOf } = await import("../../providers/existing/identity.js");
  const { connect } = await import("../../providers/existing/nodes.js");
  return identityOf(await connect(existing, signal));
}

function announce({ specs, targets, notes = [], warnings = [] }: Plan, context: RunContext): void {
  const { options, say, warn } = context;
  notes.forEach(say);
  if (specs.length === 0 && options.shard) say("this shard has no spec");
  if (options.versions.length === 0 && !options.image && !options.existing) {
    for (const { id } of targets) {
      const suites = new Set(specs.filter((spec) => spec.case.target === id).map((spec) => spec.case.suite));
      say(`no version was named, so Kubernetes ${id} was chosen for ${[...suites].join(", ")}`);
    }
  }
  const overridden = new Set(
    specs.flatMap(({ requirements }) => overriddenFields(context.userFields, requirements.settings.kubelet ?? {})),
  );
  if (overridden.size > 0) warn(`some specs override your ${[...overridden].join(", ")}; each says so in its notes`);
  for (const text of [...warnings, ...(options.fileWarnings ?? [])]) warn(text);
}

/** Runs a plan, and closes the reporter however that ends. Trouble with the host is in the result, not thrown. */
export async function executePlan(
  plan: Plan,
  options: RunOptions,
  reporter: Reporter,
  signal: AbortSignal,
): Promise<Run> {
  const { args, shard, strict, existing } = options;
  const results = new SpecResults(reporter.emit, options);
  const provider = existing ? await import("./existing-cluster.js") : await import("./kind-targets.js");
  const configs = configHashes(options);
  // Each writing of a fleet's reports leaves much garbage, and V8 would let that grow to four times the live heap.
  if (existing) setFlagsFromString("--heap-growing-percent=50");
  const cluster = existing && (await clusterOf(existing, signal));
  const work = async (session: Session): Promise<void> => {
    const context = { ...session, options, results, userFields: userFields(options) };
    announce(plan, context);
    for (const spec of plan.specs) {
      const message = spec.requirements.inapplicable;
      if (message) results.settle(spec, { outcome: "skipped", skippedFor: "version", problem: { message } });
    }
    if (plan.specs.length > 0 || plan.isOnlyForBothSides) await provider.runTargets(context, plan);
  };
  const conclude = (_session: Session, error: unknown): void => {
    if (error && !signal.aborted) results.settleNotRun(plan.specs, error);
    const message = signal.aborted ? `not run: ${messageOf(signal.reason)}` : "not run: --bail stopped the run";
    results.settleRest(plan.specs, { outcome: "skipped", skippedFor: "stopped", problem: { message } });
  };
  return runSession(
    {
      header: {
        command: "run",
        args,
        planHash: plan.hash,
        shard,
        strict,
        configs,
        existingCluster: existing && true,
        cluster,
        allowsSkips: existing?.allowSkips,
      },
      targets: plan.targets.map((target) => recordOf(target, options)),
      planned: plan.specs.map((spec) => spec.case),
      estimates: plan.specs.map(({ requirements }) => requirements.estimate),
      fallbackStep: provider.FIRST_STEP,
      work,
      conclude,
    },
    reporter,
    signal,
  );
}
