import { firstOf, sharedController } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { isUnauthorized } from "../../kube/api-error.js";
import { allows } from "../../model/access.js";
import { ExistingProvider } from "../../providers/existing/provider.js";
import { ExistingRun } from "../../providers/existing/run.js";
import { grantedAccess, whyBeyondAccess, type ExistingTarget } from "../../providers/existing/target.js";
import { hasStopped, type RunContext } from "../../runner/context.js";
import { useCluster } from "../../runner/cluster-life.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import type { Plan, PlannedSpec } from "../../runner/plan/plan.js";
import { Queue } from "../../runner/schedule/queue.js";
import { lanesOnANode } from "../../runner/schedule/sizing.js";
import { SpecRunner } from "../../runner/schedule/spec-runner.js";
import { obstacleIn } from "../../sdk/declare/failures.js";

export const FIRST_STEP = { id: "namespace-create", title: "has a namespace for the run" };

function lanesOn({ maxPods }: ExistingTarget, { lanes }: RunContext["options"]): number {
  return lanes ?? lanesOnANode(maxPods);
}

/** What the cluster forbids is no fault: the specs that need it are skipped, and the work gives nothing. */
async function unlessForbidden<T>(
  { results }: RunContext,
  specs: PlannedSpec[],
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    const message = obstacleIn(error);
    if (message === undefined) throw error;
    results.settleRest(specs, { outcome: "skipped", skippedFor: "cluster", problem: { message } });
    return undefined;
  }
}

/** It throws if the node cannot be set up, or is lost. */
async function runOnNode(
  ofRun: RunContext,
  run: ExistingRun,
  target: ExistingTarget,
  planned: PlannedSpec[],
): Promise<void> {
  const lost = sharedController();
  const context = { ...ofRun, signal: firstOf(ofRun.signal, lost.signal) };
  const { options, results, emit, warn, reportFolder } = context;
  const { id, node, software, version } = target;
  const onHost = planned.filter(({ requirements }) => requirements.access === "host");
  const lanes = lanesOn(target, options);
  // Each node is a host of its own, with its own pressure.
  await useCluster(context, new Queue(() => hasStopped(context)), new LifeCycle(context, id), {
    provider: new ExistingProvider(run, {
      target,
      lost,
      warn,
      needsShell: onHost.length > 0,
      unlessForbidden: (access, work) => unlessForbidden(context, access === "host" ? onHost : planned, work),
    }),
    shape: { size: 1, isSmall: false, lanes, lanesOnANode: lanes, sharedNodes: 1 },
    equip: ({ host, workload, cgroupDriver }) => {
      const seen = {
        node: { ...node, cgroupVersion: host.cgroup, cpus: host.cpus.length },
        software: { ...software, cgroupDriver },
      };
      emit({ type: "target-updated", target: { id, ...seen } });
      const rules = { target: id, version, cgroup: host.cgroup, runtime: software.runtime, baseSettings: {} };
      const namespacePrefix = run.namespacePrefixOf(target);
      const setup = { namespacePrefix, host, workload, realTime: true, reportFolder };
      return Promise.resolve({ rules, setup });
    },
    work: (lanes) =>
      new SpecRunner(context, lanes).run(
        planned.filter((spec) => !results.resultOf(spec)),
        options.surface ? "pods" : undefined,
      ),
  });
  lost.signal.throwIfAborted();
}

/** Runs a plan on the nodes of the user's cluster, one node after another. */
export async function runTargets(context: RunContext, plan: Plan): Promise<void> {
  const { options, results, signal, say } = context;
  const existing = options.existing!;
  const targets = plan.targets.filter((target) => "node" in target);
  for (const spec of plan.specs) {
    const { access, inapplicable } = spec.requirements;
    if (!inapplicable && !allows(grantedAccess(existing), access))
      results.settle(spec, { outcome: "skipped", skippedFor: "access", problem: { message: whyBeyondAccess(access) } });
  }
  const due = plan.specs.filter((spec) => !results.resultOf(spec));
  if (due.length === 0) return;

  const run = await ExistingRun.open(existing, options, signal);
  say(run.describe({ specs: due.length, lanes: Math.max(...targets.map((target) => lanesOn(target, options))) }));
  await new LifeCycle(context, targets[0]?.id ?? "").run(async (ofRun) => {
    ofRun.onEnd(() => run.hasCreated && ofRun.step("namespace-delete", "has nothing of the run left", () => run.end()));
    const begin = (): Promise<true> => run.begin().then(() => true);
    if (!(await ofRun.step(FIRST_STEP.id, FIRST_STEP.title, () => unlessForbidden(context, due, begin)))) return;
    for (const target of targets) {
      const specs = due.filter((spec) => spec.case.target === target.id && !results.resultOf(spec));
      if (hasStopped(context) || specs.length === 0) continue;
      await runOnNode(context, run, target, specs).catch((error: unknown) => {
        const problem = { message: `not run: ${redact(messageOf(error)).split("\n")[0]}` };
        // Without credentials no other node would fare better.
        if (!signal.aborted) results.settleRest(isUnauthorized(error) ? due : specs, { outcome: "error", problem });
      });
    }
  });
}
