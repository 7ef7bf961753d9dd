import { InputError } from "../base/errors.js";
import { whyUnbootable } from "../host/capabilities.js";
import { resolveNodeImage } from "../image/node-image.js";
import { ClusterRun, notRun, type ClusterPlan } from "./cluster-run.js";
import { hasBailed, type RunContext } from "./context.js";
import type { PlannedSpec } from "./plan.js";
import { runStep } from "./steps.js";
import type { Subject } from "./subject.js";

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

export async function runSubject(context: RunContext, subject: Subject, planned: PlannedSpec[]): Promise<void> {
  const { emit, ledger, facts, signal } = context;
  const specs = planned.filter(({ requirements }) => !requirements.inapplicable);
  // With nothing to run, only a run of one version still has a use for the surface: a qualification.
  if (specs.length === 0 && (context.options.versions.length > 1 || context.options.shard)) return;
  const obstacle = whyUnbootable(subject.version, facts);
  if (obstacle)
    return ledger.settleRest(specs, { outcome: "skipped", skippedFor: "host", problem: { message: obstacle } });

  const step = { id: "node-image", target: subject.id, title: "has a node image" };
  const image = await runStep(emit, step, () => resolveNodeImage(context, subject.request)).catch((error: unknown) => {
    if (error instanceof InputError || signal.aborted) throw error;
    ledger.settleRest(specs, notRun(error));
  });
  if (!image) return;
  const version = (subject.kubelet?.version ?? image.version).toString();
  emit({
    type: "target-updated",
    target: { id: subject.id, version, image: image.reference, imageDigest: image.digest },
  });

  for (const [index, group] of groupByGates(specs).entries()) {
    if (signal.aborted || hasBailed(context)) return;
    await new ClusterRun(context, { subject, image, number: index + 1, ...group }).run();
  }
}
