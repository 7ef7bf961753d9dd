// The part of a run on an existing cluster that leaves marked pods, and tells of those that it finds.
import { InputError, messageOf } from "../../base/errors.js";
import { isRefusedForGood } from "../../kube/api-error.js";
import type { KubeApi } from "../../kube/api.js";
import { findMarkedPods } from "../../providers/existing/marked/find.js";
import { MarkedPods } from "../../providers/existing/marked/leave.js";
import { MOST_MARKED_NODES } from "../../providers/existing/marked/record.js";
import { removalOf } from "../../providers/existing/namespaces.js";
import type { ExistingRun } from "../../providers/existing/run.js";
import { describeMarkedPods } from "../../report/view/marked-pods.js";
import { plural } from "../../report/view/text.js";
import type { RunContext } from "../../runner/context.js";

/** Nothing without --leave-pods. */
export function marksOf(
  { options }: RunContext,
  { address }: ExistingRun,
  api: KubeApi,
  nodes: number,
): MarkedPods | undefined {
  const seconds = options.existing?.leavePodsFor;
  if (seconds === undefined) return undefined;
  if (nodes > MOST_MARKED_NODES)
    throw new InputError(
      `--leave-pods takes at most ${MOST_MARKED_NODES} nodes, not ${nodes}`,
      "Choose fewer with --nodes.",
    );
  return new MarkedPods(api, address.run, seconds);
}

export function tellOfLeftPods({ options, emit, warn }: RunContext, marks: MarkedPods | undefined): void {
  if (!marks?.mayExist) return;
  const { left, namespace } = marks;
  emit({ type: "marked-pods", pods: { left } });
  const until = left.length > 0 ? `, which end by themselves at ${left.at(-1)?.until}` : "";
  warn(
    `as asked, the namespace ${namespace} stays, with ${plural(left.length, "marked pod")}${until}. ` +
      `A later run tells what became of them. Then remove them with ${removalOf(namespace, options.existing!.kubeconfig)}.`,
  );
}

/** It comes after the specs, by when a new kubelet has long synced the pods that it found. */
export async function tellOfFoundPods(
  { emit, say, warn, signal }: RunContext,
  api: KubeApi,
  own: MarkedPods | undefined,
): Promise<void> {
  const found = await findMarkedPods(api, own?.namespace).catch((error: unknown) => {
    if (!signal.aborted && !isRefusedForGood(error)) warn(`marked pods could not be looked for: ${messageOf(error)}`);
    return [];
  });
  if (found.length === 0) return;
  emit({ type: "marked-pods", pods: { found } });
  describeMarkedPods(found).forEach(found.every(({ fate }) => fate === "kept") ? say : warn);
}
