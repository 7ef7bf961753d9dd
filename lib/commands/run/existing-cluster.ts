import { allows } from "../../model/access.js";
import type { ExistingAddress } from "../../providers/existing/access.js";
import { ExistingRun } from "../../providers/existing/run.js";
import { grantedAccess, whyBeyondAccess, type ExistingTarget } from "../../providers/existing/target.js";
import { hasStopped, type RunContext } from "../../runner/context.js";
import { ProcessPool } from "../../runner/lane-host/process-pool.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import type { Plan, PlannedSpec } from "../../runner/plan/plan.js";
import { Dispatch } from "../../runner/schedule/dispatch.js";
import { lanesOnANode } from "../../runner/schedule/lanes.js";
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
    results.settleRest(specs, { outcome: "skipped", skippedFor: "host", problem: { message } });
    return undefined;
  }
}

async function runOnNode(
  life: LifeCycle,
  context: RunContext,
  run: ExistingRun,
  target: ExistingTarget,
  planned: PlannedSpec[],
): Promise<void> {
  const { options, results, emit, reportFolder } = context;
  const { id, node, software, version } = target;
  const processes = new ProcessPool(options, "existing");
  life.onEnd(() => processes.close());
  processes.startAhead(1);
  const probed = await life.step("workload", "can run the workload", () =>
    unlessForbidden(context, planned, () => run.probe(target)),
  );
  if (!probed) return;
  const { host, workload, cgroupDriver } = probed;
  const seen = {
    node: { ...node, cgroupVersion: host.cgroup, cpus: host.cpus.length },
    software: { ...software, cgroupDriver },
  };
  emit({ type: "target-updated", target: { id, ...seen } });

  let cluster: ExistingAddress = run.address;
  const onHost = planned.filter(({ requirements }) => requirements.access === "host");
  if (onHost.length > 0) {
    const start = (): Promise<ExistingAddress> => run.startHostShell(target, workload);
    const withShell = await life.step("host-shell", "gives a shell on the node", () =>
      unlessForbidden(context, onHost, start),
    );
    if (withShell) life.onEnd(() => run.stopHostShell(withShell, target));
    cluster = withShell ?? cluster;
  }

  await new Dispatch(context, {
    target: id,
    specs: planned.filter((spec) => !results.resultOf(spec)),
    recordSurface: options.surface,
    version,
    cgroup: host.cgroup,
    baseSettings: {},
    lanes: lanesOn(target, options),
    processes,
  }).runOnSharedNode({
    cluster,
    node: id,
    namespacePrefix: run.namespacePrefixOf(target),
    version: version.toString(),
    host,
    workload,
    realTime: true,
    reportFolder,
  });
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
      const specs = due.filter((spec) => spec.case.target === target.id);
      if (hasStopped(context) || specs.length === 0) continue;
      await new LifeCycle(context, target.id)
        .run((life) => runOnNode(life, context, run, target, specs))
        .catch((error: unknown) => signal.aborted || results.settleNotRun(specs, error));
    }
  });
}
