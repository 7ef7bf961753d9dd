import { setTimeout as sleep } from "node:timers/promises";
import { sharedController } from "../../base/abort.js";
import { messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { isUnauthorized } from "../../kube/api-error.js";
import type { KubeApi } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import { REQUESTS } from "../../providers/existing/bounds.js";
import { countTerminating } from "../../providers/existing/namespaces.js";
import { connect } from "../../providers/existing/nodes.js";
import { ExistingRun } from "../../providers/existing/run.js";
import { whyNotRun } from "../../providers/existing/target.js";
import { hasStopped, type RunContext } from "../../runner/context.js";
import { ProcessPool } from "../../runner/lane-host/process-pool.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import { describeBound, forecastOf, planFleet, type FleetPlan } from "../../runner/plan/fleet.js";
import type { Plan } from "../../runner/plan/plan.js";
import { Queue } from "../../runner/schedule/queue.js";
import { runOnNode, unlessForbidden } from "./existing-node.js";
import { marksOf, tellOfFoundPods, tellOfLeftPods } from "./marked-pods.js";

export const FIRST_STEP = { id: "namespace-create", title: "has a namespace for the run" };

const BACKLOG_LOOK_MS = 10_000;

function describeRun({ address }: ExistingRun, specs: number, { options }: RunContext): string {
  const { name } = address.run;
  return [
    `nodeproof will create the namespace ${name}, and ${name}-* for each of ${specs} specs.`,
    "They get small busybox pods on those nodes, and the ConfigMaps, Secrets and Services that the pods use.",
    ...(options.existing?.allowHostAccess
      ? ["Each of the nodes gets a privileged pod, and some specs mount its folders."]
      : []),
    `It removes all of that at the end, ${options.existing?.leavePodsFor ? "leaves two marked pods on each node in a further namespace, " : ""}and changes nothing else.`,
  ].join(" ");
}

/** Tells the queue how far the cluster is behind with removing namespaces, until the API's signal. */
async function followBacklog(api: KubeApi, run: ExistingRun, queue: Queue): Promise<void> {
  while (await sleep(BACKLOG_LOOK_MS, true, { signal: api.signal }).catch(() => false))
    if (queue.isAwaited) queue.terminating = await countTerminating(api, run.address.run.name).catch(() => 0);
}

async function runOnNodes(context: RunContext, run: ExistingRun, { bound, nodes }: FleetPlan): Promise<void> {
  const { options, results, signal } = context;
  const { api } = await connect(options.existing!, signal);
  const marks = marksOf(context, run, api, nodes.length);
  /** Without credentials no other node would fare better. */
  let refusal: unknown;
  const queue = new Queue(() => refusal !== undefined || hasStopped(context), bound);
  const processes = new ProcessPool(options, "existing");
  const settle = ({ specs }: FleetPlan["nodes"][number], error: unknown): void => {
    const problem = { message: `not run: ${redact(messageOf(error)).split("\n")[0]}` };
    if (!signal.aborted) results.settleRest(specs, { outcome: "error", problem });
  };
  const ended = sharedController();
  void followBacklog(api.until(ended.signal), run, queue);
  await Promise.all(
    nodes.map((node) =>
      runOnNode(context, { run, api, queue, processes, marks }, node).catch((error: unknown) => {
        if (isUnauthorized(error)) refusal ??= error;
        settle(node, error);
      }),
    ),
  ).finally(() => (ended.abort(), processes.close()));
  if (refusal !== undefined) for (const node of nodes) settle(node, refusal);
  tellOfLeftPods(context, marks);
  await tellOfFoundPods(context, api, marks);
}

/** Runs a plan on the nodes of the user's cluster, side by side. */
export async function runTargets(context: RunContext, plan: Plan): Promise<void> {
  const { options, results, signal, say } = context;
  const existing = options.existing!;
  say(forecastOf(plan, options));
  for (const spec of plan.specs) {
    const message = results.resultOf(spec) ? undefined : whyNotRun(spec.requirements, existing);
    if (message) results.settle(spec, { outcome: "skipped", skippedFor: "access", problem: { message } });
  }
  const fleet = planFleet(plan, options);
  const due = fleet.nodes.flatMap(({ specs }) => specs);
  if (due.length === 0) return;

  (await Connection.open(existing.kubeconfig)).throttle.grant(REQUESTS.ofTheRun);
  const run = await ExistingRun.open(existing, options, signal);
  say(describeRun(run, due.length, context));
  say(describeBound(fleet));
  await new LifeCycle(context, plan.targets[0]?.id ?? "").run(async (ofRun) => {
    ofRun.onEnd(() => run.hasCreated && ofRun.step("namespace-delete", "has nothing of the run left", () => run.end()));
    const begin = (): Promise<true> => run.begin().then(() => true);
    if (await ofRun.step(FIRST_STEP.id, FIRST_STEP.title, () => unlessForbidden(context, due, begin)))
      await runOnNodes(context, run, fleet);
  });
}
