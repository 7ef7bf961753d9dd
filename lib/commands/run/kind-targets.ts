import { InputError } from "../../base/errors.js";
import { groupBy } from "../../base/objects.js";
import { canonicalJson } from "../../base/text.js";
import { bootObstacle, defaultLanes, roomForNodes, type DiskUse } from "../../providers/kind/engine/capabilities.js";
import { freeEngineBytes } from "../../providers/kind/engine/engine-disk.js";
import type { NodeImage } from "../../providers/kind/image/node-image.js";
import type { KindTarget } from "../../providers/kind/target.js";
import { hasStopped, type RunContext } from "../../runner/context.js";
import { obtainNodeImage, onEngine, type KindContext } from "./kind-steps.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import { specsWithoutGates } from "./kind-gates.js";
import type { Plan, PlannedSpec } from "../../runner/plan/plan.js";
import { Queue } from "../../runner/schedule/queue.js";
import { sizeClusters, workersBeside, type Demand } from "../../runner/schedule/sizing.js";
import { SpecRunner } from "../../runner/schedule/spec-runner.js";
import { runKindCluster, type ClusterPlan } from "./kind-cluster.js";

export { ENGINE_STEP as FIRST_STEP } from "./kind-steps.js";

/** A target, and the specs that apply to its version. */
interface TargetWork {
  target: KindTarget;
  specs: PlannedSpec[];
}

/** The specs of one target that ask for the same gates of the control plane. */
type ClusterWork = Demand & Pick<ClusterPlan, "target" | "image" | "number">;

/** --lanes bounds the whole run, and a user's kind config may name ports of the host. */
function mayRunSideBySide({ lanes, kindConfig, mutator }: RunContext["options"]): boolean {
  // The main cluster catches most mutants, so the others wait and meet only the rest.
  return lanes === undefined && kindConfig === undefined && mutator === undefined;
}

/** A cluster has exactly the gates that its specs ask for. The one with none comes first, and there is always one. */
function groupByGates(specs: PlannedSpec[]): PlannedSpec[][] {
  const groups = groupBy(specs, ({ requirements }) => canonicalJson(requirements.clusterGates));
  return specs.length === 0 ? [[]] : [...groups].sort(([a], [b]) => a.length - b.length).map(([, group]) => group);
}

async function diskUseOf({ engine, facts, signal }: KindContext, image: NodeImage): Promise<DiskUse> {
  return { nodeBytes: image.varBytes, freeBytes: await freeEngineBytes(engine, facts, image.bootable, signal) };
}

export async function lanesFor(context: KindContext, image: NodeImage): Promise<number> {
  return context.options.lanes ?? defaultLanes(context.facts, await diskUseOf(context, image));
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

/** Gets a target's image, settles the specs that it cannot run, and plans a cluster for each set of gates. */
async function clustersOf(context: KindContext, { target, specs: applicable }: TargetWork): Promise<ClusterWork[]> {
  const { results, facts, options, say } = context;
  const obstacle = bootObstacle(target.version, facts);
  if (obstacle) {
    results.settleRest(applicable, { outcome: "skipped", skippedFor: "host", problem: { message: obstacle.message } });
    return [];
  }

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
  if (runnable.length === 0 && !options.surface) return [];

  const mostNodes = await lanesFor(context, image);
  return groupByGates(runnable).map((specs, index) => ({
    ...{ target, image, specs, mostNodes },
    number: index + 1,
    recordSurface: options.surface && index === 0,
  }));
}

async function runClusters(context: KindContext, works: ClusterWork[]): Promise<void> {
  const { options, facts, results } = context;
  const queue = new Queue(() => hasStopped(context));
  const [main, other] = works;
  if (main && other && mayRunSideBySide(options) && !hasStopped(context))
    queue.roomForNodes = roomForNodes(facts, await diskUseOf(context, main.image)) + 1;
  const sizes = sizeClusters(works, queue.roomForNodes, options.lanes);
  const runs = works.map(({ specs, recordSurface, ...cluster }, index) =>
    sparingOthers(context, specs, () =>
      runKindCluster(context, queue, {
        ...cluster,
        ...sizes[index]!,
        clusterGates: specs[0]?.requirements.clusterGates ?? {},
        hasRegistry: specs.some(({ requirements }) => requirements.needs.registry),
        work: (lanes) => new SpecRunner(context, lanes).run(specs, recordSurface ? "exclusive" : undefined),
        isWrong: () => results.anyWrong(specs),
      }),
    ),
  );
  // Every cluster is removed before an error ends the run.
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

async function runTogether(context: KindContext, works: TargetWork[]): Promise<void> {
  const plans: ClusterWork[] = [];
  try {
    for (const work of works) {
      if (hasStopped(context)) return;
      await sparingOthers(context, work.specs, async () => void plans.push(...(await clustersOf(context, work))));
    }
  } finally {
    // A later target that has no image takes nothing from an earlier one.
    await runClusters(context, plans);
  }
}

/** A target with few specs joins the one before it. The others get their images only when their turn comes. */
function groupTargets({ options, facts }: KindContext, works: TargetWork[]): TargetWork[][] {
  const groups: TargetWork[][] = [];
  for (const work of works) {
    const last = groups.at(-1);
    const isSmall = last?.[0] && workersBeside(work.specs, last[0].specs, defaultLanes(facts)) !== undefined;
    if (isSmall && mayRunSideBySide(options)) last.push(work);
    else groups.push([work]);
  }
  return groups;
}

/** Runs a plan on clusters that kind creates. */
export function runTargets(base: RunContext, plan: Plan): Promise<void> {
  const { options } = base;
  const works = plan.targets
    .filter((target) => "request" in target)
    .map((target) => ({
      target,
      specs: plan.specs.filter((spec) => spec.case.target === target.id && !spec.requirements.inapplicable),
    }))
    // With nothing to run, only a run of one version still has a use for the surface: a qualification.
    .filter(({ specs }) => specs.length > 0 || (options.versions.length <= 1 && !options.shard));
  return onEngine(base, options.mirror, async (context) => {
    for (const group of groupTargets(context, works)) await runTogether(context, group);
  });
}
