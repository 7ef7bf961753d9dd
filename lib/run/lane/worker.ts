import { sharedController, withDeadline } from "../../base/abort.js";
import { HostError, messageOf } from "../../base/errors.js";
import { ClusterAccess, type NodeAccess } from "../../cluster/access.js";
import { KubernetesVersion } from "../../model/version.js";
import { describeProblem, isFailure } from "../../spec/failures.js";
import { SpecScope } from "../../spec/scope.js";
import { sharedState, type RunningSpec } from "../../spec/shared-state.js";
import { recordSurface } from "../../spec/surface.js";
import { TestNode, type LaneNode, type Preparation } from "../../spec/test-node.js";
import { driveSpec, Skipped } from "./drive.js";
import { collectEvidence } from "./evidence.js";
import { probeNode, unmetNeed, type NodeFacts } from "./host-needs.js";
import type { LoadedSpec } from "./load.js";
import type { Attachment, FromLane, Job, JobResult } from "./protocol.js";
import { rootCause } from "./root-cause.js";
import { Steward, untilBooted } from "./steward.js";
import { supervise } from "./supervise.js";

const EVIDENCE_SECONDS = 15;
const UNDO_SECONDS = 60;

/** Aborts what a spec left running. It is no error of its own. */
class SpecEnded extends Error {}

interface Execution {
  ticket: number;
  controller: AbortController;
  reported: boolean;
}

/** Runs jobs on one node, one at a time. */
export class Worker {
  private readonly attachment: Attachment;
  private readonly lane: LaneNode & { host: NodeFacts };
  private readonly node: NodeAccess;
  private readonly steward: Steward;
  private readonly send: (message: FromLane) => void;
  private readonly executions: WeakMap<SpecScope, Execution> = new WeakMap();
  private latest: Execution | undefined;

  private constructor(
    attachment: Attachment,
    lane: Worker["lane"],
    node: NodeAccess,
    steward: Steward,
    send: Worker["send"],
  ) {
    this.attachment = attachment;
    this.lane = lane;
    this.node = node;
    this.steward = steward;
    this.send = send;
  }

  static async attach(attachment: Attachment, send: Worker["send"]): Promise<Worker> {
    const { node: name, controlPlane, namespace, registry, pace } = attachment;
    const cluster = await ClusterAccess.open(attachment.cluster);
    const { signal } = sharedController();
    await untilBooted(cluster.node(name, signal).container, pace.timeoutScale);
    cluster.keepShellsOn(name);
    const node = cluster.node(name, signal);
    const steward = new Steward(node, namespace, pace.timeoutScale);
    await steward.takeOver();
    const version = KubernetesVersion.of(attachment.version);
    const lane = { cluster, name, controlPlane, namespace, version, registry, host: await probeNode(node.container) };
    return new Worker(attachment, lane, node, steward, send);
  }

  /** Sends the job's result, cleans the node, and returns whether this process is unfit for another job. */
  async run(job: Job, spec: LoadedSpec | undefined): Promise<boolean> {
    const reason = spec?.test.isPending()
      ? "marked as skipped in its file"
      : await unmetNeed(job.needs, this.lane.host, this.node.endpoints);
    if (reason) {
      this.send({ type: "result", result: { outcome: "skipped", skippedFor: "host", problem: { message: reason } } });
      return false;
    }
    this.send({ type: "activity", text: "the kubelet runs with the spec's settings" });
    const since = await this.node.control.service.now();
    let preparation: Preparation;
    try {
      preparation = await this.steward.prepare(job.settings, { fresh: !spec });
    } catch (error) {
      if (!isFailure(error)) throw error;
      this.send({ type: "result", result: await this.judge(error, job, since, this.node.endpoints.lastAnswers) });
      await this.steward.cleanUp([], { restart: true });
      return false;
    }
    return this.execute(job, spec, preparation, since);
  }

  /** Charges an uncaught error to the spec whose code caused it, even one that has ended. */
  chargeUncaught(error: unknown): void {
    const scope = sharedState.running.getStore()?.scope;
    const execution = (scope && this.executions.get(scope)) ?? this.latest;
    if (error instanceof SpecEnded) return;
    if (!execution) throw error;
    const uncaught = new Error(`an error that the spec did not await: ${messageOf(error)}`, { cause: error });
    execution.controller.abort(uncaught);
    if (execution.reported)
      this.send({ type: "late-error", ticket: execution.ticket, problem: describeProblem(uncaught) });
  }

  private async execute(
    job: Job,
    spec: LoadedSpec | undefined,
    preparation: Preparation,
    since: string,
  ): Promise<boolean> {
    const execution = { ticket: job.ticket, controller: sharedController(), reported: false };
    // The node outlives the body by a little, for what the spec deferred.
    const access = sharedController();
    const showActivity = (text: string): void => this.send({ type: "activity", text });
    const scope = new SpecScope(execution.controller.signal, this.attachment.pace, showActivity);
    const node = this.lane.cluster.node(this.lane.name, access.signal);
    const running = { scope, node: new TestNode(this.lane, node, scope, preparation) };
    this.executions.set(scope, (this.latest = execution));

    this.send({ type: "began" });
    let result: JobResult = { outcome: "passed" };
    const { thrown, stillRunning } = await supervise(running, execution.controller, job.timeoutSeconds, async () => {
      if (spec) await driveSpec(spec);
      else result.surface = await recordSurface(running.node);
    });
    execution.reported = true;
    execution.controller.abort(new SpecEnded());
    if (thrown) result = await this.judge(thrown.error, job, since, node.endpoints.lastAnswers);
    this.send({ type: "result", result: { ...result, waits: scope.waits, plots: scope.plots, notes: scope.notes } });

    showActivity("the node is clean");
    await this.undo(running, job);
    access.abort(new SpecEnded());
    await this.steward.cleanUp(scope.podUids, { restart: scope.touchedKubelet || thrown !== undefined });
    return stillRunning;
  }

  private async undo({ scope, node }: RunningSpec, job: Job): Promise<void> {
    const seconds = UNDO_SECONDS * scope.pace.timeoutScale;
    for (const undo of scope.undo.toReversed()) {
      const deadline = { ms: seconds * 1000, error: () => new HostError(`it did not end within ${seconds} s`) };
      const inScope = (signal: AbortSignal): unknown =>
        sharedState.running.run({ node, scope: new SpecScope(signal, scope.pace, scope.showActivity) }, undo);
      await withDeadline(deadline, async (signal) => await inScope(signal)).catch((error: unknown) => {
        scope.touchedKubelet = true;
        this.send({
          type: "late-error",
          ticket: job.ticket,
          problem: { message: `its clean-up failed: ${messageOf(error)}` },
        });
      });
    }
  }

  private async judge(error: unknown, job: Job, since: string, lastAnswers: Map<string, string>): Promise<JobResult> {
    if (error instanceof Skipped)
      return { outcome: "skipped", skippedFor: "host", problem: { message: error.message } };
    const { namespace, reportFolder, pace } = this.attachment;
    const node = this.lane.cluster.node(
      this.lane.name,
      AbortSignal.timeout(EVIDENCE_SECONDS * pace.timeoutScale * 1000),
    );
    const cause = await rootCause(error, node, since);
    return {
      outcome: isFailure(cause) ? "failed" : "error",
      problem: describeProblem(cause),
      artifacts: await collectEvidence(
        node,
        { reportFolder, path: job.evidencePath },
        { namespace, since, lastAnswers },
      ),
    };
  }
}
