import { InputError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { canonicalJson } from "../../base/text.js";
import { bootObstacle, defaultLanes } from "../../providers/kind/engine/capabilities.js";
import { freeEngineBytes } from "../../providers/kind/engine/engine-disk.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import type { KindTarget } from "../../providers/kind/target.js";
import { hasStopped, type RunContext } from "../../runner/context.js";
import { obtainNodeImage, onEngine } from "../../runner/kind-steps.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import { specsWithoutGates } from "../../runner/plan/gates.js";
import type { Plan, PlannedSpec } from "../../runner/plan/plan.js";
import { runKindCluster, type KindContext } from "./kind-cluster.js";

export { ENGINE_STEP as FIRST_STEP } from "../../runner/kind-steps.js";

/** A cluster has exactly the gates that its specs ask for. The one with none comes first, and there is always one. */
function groupByGates(specs: PlannedSpec[]): PlannedSpec[][] {
  const groups = groupBy(specs, ({ requirements }) => canonicalJson(requirements.clusterGates));
  return specs.length === 0 ? [[]] : [...groups].sort(([a], [b]) => a.length - b.length).map(([, group]) => group);
}

export async function lanesFor({ options, engine, facts, signal }: KindContext, image: NodeImage): Promise<number> {
  if (options.lanes !== undefined) return options.lanes;
  const freeBytes = await freeEngineBytes(engine, facts, image.bootable, signal);
  return defaultLanes(facts, { nodeBytes: image.varBytes, freeBytes });
}

/** A step that fails has been reported. It costs these specs their run, and no others. */
async function sparingOthers(context: RunContext, specs: PlannedSpec[], work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof InputError || context.signal.aborted) throw error;
    context.results.settleNotRun(specs, error);
  }
}

async function runTarget(context: KindContext, target: KindTarget, applicable: PlannedSpec[]): Promise<void> {
  const { results, facts, options, say } = context;
  const obstacle = bootObstacle(target.version, facts);
  if (obstacle)
    return results.settleRest(applicable, {
      outcome: "skipped",
      skippedFor: "host",
      problem: { message: obstacle.message },
    });

  const image = await obtainNodeImage(new LifeCycle(context, target.id), context, target);
  const version = target.kubelet?.version ?? image.version;
  if (version.series !== image.version.series)
    say(
      `the kubelet ${version.toString()} runs in a cluster of ${image.version.toString()}, whose API server is older`,
    );

  const gateless = await specsWithoutGates(context, image, target, applicable);
  for (const [spec, message] of gateless)
    results.settle(spec, { outcome: "skipped", skippedFor: "version", problem: { message } });
  const runnable = applicable.filter((spec) => !gateless.has(spec));
  if (runnable.length === 0 && !options.surface) return;

  for (const [index, specs] of groupByGates(runnable).entries()) {
    if (hasStopped(context)) return;
    const plan = { target, image, number: index + 1, specs, lanes: await lanesFor(context, image) };
    await sparingOthers(context, specs, () => runKindCluster(context, plan));
  }
}

/** Runs a plan on clusters that kind creates, one after another. */
export function runTargets(base: RunContext, plan: Plan): Promise<void> {
  const { options } = base;
  return onEngine(base, options.mirror, async (context) => {
    for (const target of plan.targets.filter((each) => "request" in each)) {
      if (hasStopped(context)) return;
      const specs = plan.specs.filter((spec) => spec.case.target === target.id && !spec.requirements.inapplicable);
      // With nothing to run, only a run of one version still has a use for the surface: a qualification.
      if (specs.length === 0 && (options.versions.length > 1 || options.shard)) continue;
      await sparingOthers(context, specs, () => runTarget(context, target, specs));
    }
  });
}
