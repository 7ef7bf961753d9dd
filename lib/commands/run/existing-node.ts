import { firstOf, sharedController } from "../../base/abort.js";
import type { KubeApi } from "../../kube/api.js";
import type { Workload } from "../../model/workload.js";
import { HELPER_PODS } from "../../providers/existing/bounds.js";
import type { MarkedPods } from "../../providers/existing/marked/leave.js";
import { ExistingProvider } from "../../providers/existing/provider.js";
import { freeRoom } from "../../providers/existing/room.js";
import type { ExistingRun } from "../../providers/existing/run.js";
import { awaitTurn, useTurn } from "../../runner/cluster-life.js";
import type { RunContext } from "../../runner/context.js";
import type { ProcessPool } from "../../runner/lane-host/process-pool.js";
import { LifeCycle } from "../../runner/life-cycle.js";
import { lanesIn, type NodeWork } from "../../runner/plan/fleet.js";
import type { PlannedSpec } from "../../runner/plan/plan.js";
import type { Queue } from "../../runner/schedule/queue.js";
import { SpecRunner } from "../../runner/schedule/spec-runner.js";
import { obstacleIn } from "../../sdk/declare/failures.js";

/** With fewer free, the pulse would take a slot that a spec needs. */
const PODS_FOR_A_PULSE = HELPER_PODS + 4;
/** The shell's, and one of a spec's. */
const PODS_FOR_A_SHELL = 2;

/** What all nodes of one run share. */
export interface Shared {
  run: ExistingRun;
  api: KubeApi;
  queue: Queue;
  processes: ProcessPool;
  marks?: MarkedPods;
}

/** What the cluster forbids is no fault: the specs that need it are skipped, and the work gives nothing. */
export async function unlessForbidden<T>(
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

/** Waits for a node's turn, and runs its specs. It throws if the node cannot be set up, or is lost. */
export async function runOnNode(
  ofRun: RunContext,
  { run, api, queue, processes, marks }: Shared,
  { target, specs: planned, share }: NodeWork,
): Promise<void> {
  const lanes = lanesIn(target.free, share);
  const state = await awaitTurn(queue, { size: 1, isSmall: false, lanes, lanesOnANode: lanes, sharedNodes: 1 });
  if (!state) return;
  const lost = sharedController();
  const context = { ...ofRun, signal: firstOf(ofRun.signal, lost.signal) };
  const { options, results, emit, warn, reportFolder } = context;
  const { id, node, software, version } = target;

  // The plan may be hours old by now. What has kept this from being read shows in the first step.
  const free = (await freeRoom(api, target).catch(() => undefined)) ?? target.free;
  state.lanes = state.lanesOnANode = lanesIn(free, lanes);
  const onHost = planned.filter(({ requirements }) => requirements.access === "host");
  if (free.pods < PODS_FOR_A_SHELL) {
    const message = "the node has no room for its pods beside the privileged one that reads the host";
    results.settleRest(onHost, { outcome: "skipped", skippedFor: "cluster", problem: { message } });
  }
  const hasPulse = free.pods >= PODS_FOR_A_PULSE;
  if (!hasPulse) warn(`${id} is nearly full, so it gets no pulse, and a starved spell on it may go unseen`);
  const provider = new ExistingProvider(run, {
    target,
    lost,
    warn,
    hasPulse,
    needsShell: onHost.some((spec) => !results.resultOf(spec)),
    unlessForbidden: (work) => unlessForbidden(context, planned, work),
  });
  const life = new LifeCycle(context, id);
  let image: Workload | undefined;
  await useTurn(context, queue, state, life, {
    provider,
    processes,
    equip: ({ host, workload, cgroupDriver }) => {
      image = workload;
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
  const workload = image;
  if (marks && workload && !ofRun.signal.aborted)
    await life.step("marked-pods", "has the marked pods", () => marks.leaveOn(id, workload));
}
