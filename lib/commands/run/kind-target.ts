import { InputError } from "../../base/errors.js";
import { bootObstacle, defaultLanes } from "../../providers/kind/engine/capabilities.js";
import { freeEngineBytes } from "../../providers/kind/engine/engine-disk.js";
import { ensureKind } from "../../providers/kind/engine/kind-install.js";
import { resolveNodeImage, type NodeImage } from "../../providers/kind/image/node-image.js";
import { ClusterRun, notRun, type ClusterPlan } from "./kind-cluster.js";
import { hasBailed, type RunContext } from "../../runner/context.js";
import { specsWithoutGates } from "../../runner/plan/gates.js";
import type { PlannedSpec } from "../../runner/plan/plan.js";
import { runStep } from "../../runner/steps.js";
import type { PlannedTarget } from "../../providers/kind/target.js";

type Group = Pick<ClusterPlan, "gates" | "specs">;

/** Specs share a cluster unless they want one gate both ways. There is always at least one group. */
function groupByGates(specs: PlannedSpec[]): Group[] {
  const groups: Group[] = [{ gates: {}, specs: [] }];
  for (const spec of specs) {
    const wanted = spec.requirements.clusterGates;
    const agrees = ({ gates }: Group): boolean =>
      Object.entries(wanted).every(([gate, on]) => (gates[gate] ?? on) === on);
    const group = groups.find(agrees) ?? { gates: {}, specs: [] };
    if (!groups.includes(group)) groups.push(group);
    Object.assign(group.gates, wanted);
    group.specs.push(spec);
  }
  return groups;
}

async function lanesFor({ options, engine, facts, signal }: RunContext, image: NodeImage): Promise<number> {
  if (options.lanes !== undefined) return options.lanes;
  const freeBytes = await freeEngineBytes(engine, facts, image.bootable, signal);
  return defaultLanes(facts, { nodeBytes: image.varBytes, freeBytes });
}

/** Undefined when a step has failed, and has been reported. */
async function obtainImage(
  context: RunContext,
  target: PlannedTarget,
  specs: PlannedSpec[],
): Promise<NodeImage | undefined> {
  const { emit, results, signal, say } = context;
  try {
    return await runStep(emit, { id: "node-image", target: target.id, title: "has a node image" }, async () => {
      // Before a pull of minutes. The cluster around a given kubelet may be older, and is known only after it.
      if (!target.kubelet) await ensureKind(say, signal, target.version);
      const image = await resolveNodeImage(context, target.request);
      await ensureKind(say, signal, image.version);
      return image;
    });
  } catch (error) {
    if (error instanceof InputError || signal.aborted) throw error;
    results.settleRest(specs, notRun(error));
    return undefined;
  }
}

export async function runKindTarget(context: RunContext, target: PlannedTarget, planned: PlannedSpec[]): Promise<void> {
  const { emit, results, facts, signal, options, say } = context;
  const applicable = planned.filter(({ requirements }) => !requirements.inapplicable);
  // With nothing to run, only a run of one version still has a use for the surface: a qualification.
  if (applicable.length === 0 && (options.versions.length > 1 || options.shard)) return;
  const obstacle = bootObstacle(target.version, facts);
  if (obstacle)
    return results.settleRest(applicable, {
      outcome: "skipped",
      skippedFor: "host",
      problem: { message: obstacle.message },
    });

  const image = await obtainImage(context, target, applicable);
  if (!image) return;
  const version = target.kubelet?.version ?? image.version;
  emit({
    type: "target-updated",
    target: { id: target.id, version: version.toString(), image: image.reference, imageDigest: image.digest },
  });
  if (version.series !== image.version.series)
    say(
      `the kubelet ${version.toString()} runs in a cluster of ${image.version.toString()}, whose API server is older`,
    );

  const gateless = await specsWithoutGates(context, image, target, applicable);
  for (const [spec, message] of gateless)
    results.settle(spec, { outcome: "skipped", skippedFor: "version", problem: { message } });
  const specs = applicable.filter((spec) => !gateless.has(spec));
  if (specs.length === 0 && !options.surface) return;

  for (const [index, group] of groupByGates(specs).entries()) {
    if (signal.aborted || hasBailed(context)) return;
    await new ClusterRun(context, {
      target,
      image,
      number: index + 1,
      ...group,
      lanes: await lanesFor(context, image),
    }).run();
  }
}
