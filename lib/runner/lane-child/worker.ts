import { sharedController } from "../../base/abort.js";
import { InputError, messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { ClusterAccess, type NodeAccess } from "../../providers/kind/access.js";
import { KubernetesVersion } from "../../model/version.js";
import { describeProblem, isFailure } from "../../sdk/declare/failures.js";
import { sharedState } from "../../sdk/declare/shared-state.js";
import { recordSurface } from "../../surface/record.js";
import { TestNode, type LaneNode, type Preparation } from "../../sdk/handles/test-node.js";
import { driveSpec, Skipped } from "./drive.js";
import { collectEvidence, type EvidenceScope } from "./evidence.js";
import { probeNode, unmetNeed, type NodeFacts } from "./host-needs.js";
import type { LoadedSpec } from "./load.js";
import type { LaneSetup, FromLane, Job, JobResult } from "./protocol.js";
import { reportSafe } from "./report-safe.js";
import { crashDuring, rootCause, type Tenure } from "./root-cause.js";
import { ExclusiveNode, untilBooted } from "./exclusive-node.js";
import { Supervisor, uncaught } from "./supervise.js";

const EVIDENCE_SECONDS = 15;

interface Execution {
  ticket: number;
  supervisor: Supervisor;
  /** Whether its code has ended without an error, so that one that comes now is late. */
  passed: boolean;
}

/** Runs jobs on one node, one at a time. */
export class Worker {
  private readonly setup: LaneSetup;
  private readonly lane: LaneNode & { host: NodeFacts };
  private readonly node: NodeAccess;
  private readonly exclusiveNode: ExclusiveNode;
  private readonly send: (message: FromLane) => void;
  private readonly executions: WeakMap<TestNode, Execution> = new WeakMap();
  private latest: Execution | undefined;

  private constructor(
    setup: LaneSetup,
    lane: Worker["lane"],
    node: NodeAccess,
    exclusiveNode: ExclusiveNode,
    send: Worker["send"],
  ) {
    this.setup = setup;
    this.lane = lane;
    this.node = node;
    this.exclusiveNode = exclusiveNode;
    this.send = send;
  }

  static async attach(setup: LaneSetup, send: Worker["send"]): Promise<Worker> {
    const { node: name, controlPlane, namespace, registry, pace } = setup;
    const cluster = await ClusterAccess.open(setup.cluster);
    const { signal } = sharedController();
    await untilBooted(cluster.node(name, signal).container, pace.timeoutScale);
    cluster.keepShellsOn(name);
    const node = cluster.node(name, signal);
    const exclusiveNode = new ExclusiveNode(node, namespace, pace.timeoutScale);
    await exclusiveNode.takeOver();
    const version = KubernetesVersion.of(setup.version);
    const lane = { cluster, name, controlPlane, namespace, version, registry, host: await probeNode(node.container) };
    return new Worker(setup, lane, node, exclusiveNode, send);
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
    const since = await this.exclusiveNode.checkIn();
    let preparation: Preparation;
    try {
      preparation = await this.exclusiveNode.prepare(job.settings, { fresh: !spec });
    } catch (error) {
      if (!isFailure(error) && !(error instanceof InputError)) throw error;
      const cause = await rootCause(error, this.briefAccess(), this.tenure(since));
      const evidence = { since, lastAnswers: this.node.endpoints.lastAnswers, podUids: new Set<string>() };
      this.send({ type: "result", result: reportSafe(await this.explained(cause, job, evidence)) });
      await this.exclusiveNode.cleanUp([], { restart: true });
      return false;
    }
    return this.execute(job, spec, preparation, since);
  }

  /** Charges an uncaught error to the spec whose code caused it, even one that has ended. */
  chargeUncaught(error: unknown): void {
    const node = sharedState.running.getStore()?.node;
    const execution = (node && this.executions.get(node)) ?? this.latest;
    if (!execution) throw error;
    execution.supervisor.charge(uncaught(error));
    if (execution.passed)
      this.send({ type: "late-error", ticket: execution.ticket, problem: describeProblem(uncaught(error)) });
  }

  private async execute(
    job: Job,
    spec: LoadedSpec | undefined,
    preparation: Preparation,
    since: string,
  ): Promise<boolean> {
    const supervisor = new Supervisor(
      this.setup.pace,
      (text) => this.send({ type: "activity", text: redact(text) }),
      (seconds) => this.send({ type: "began", seconds }),
    );
    const { scope, errors } = supervisor;
    const access = this.lane.cluster.node(this.lane.name, supervisor.nodeSignal);
    const node = new TestNode(this.lane, access, scope, preparation);
    const execution: Execution = (this.latest = { ticket: job.ticket, supervisor, passed: false });
    this.executions.set(node, execution);

    const tenure = (): Tenure => this.tenure(since, access, scope.sentSignals);
    const report = (type: "provisional" | "result", result: JobResult): void =>
      this.send({
        type,
        result: reportSafe({ ...result, waits: scope.waits, plots: scope.plots, notes: scope.notes }),
      });
    let isReported = false;
    const reportCause = async (cause: unknown): Promise<void> => {
      const evidence = {
        since,
        began: preparation.since,
        lastAnswers: access.endpoints.lastAnswers,
        podUids: scope.podUids,
      };
      report("result", await this.explained(cause, job, evidence));
      isReported = true;
    };
    const reportFirstError = async (): Promise<void> => {
      const [error] = errors.filter((each) => !(each instanceof Skipped));
      if (error && !isReported) await reportCause(await rootCause(error, this.briefAccess(), tenure()));
    };

    let surface: JobResult["surface"];
    await supervisor.runBody(node, job.timeoutSeconds, async () => {
      if (spec) await driveSpec(spec);
      else surface = await recordSurface(node);
    });
    // The evidence of a failure is taken before the deferred steps undo it.
    await reportFirstError();
    await supervisor.finish(node);
    await reportFirstError();
    if (!isReported) {
      const [skip] = errors;
      execution.passed = skip === undefined;
      const skipped = { outcome: "skipped", skippedFor: "host", problem: { message: messageOf(skip) } } as const;
      report("provisional", execution.passed ? { outcome: "passed", surface } : skipped);
    }

    scope.showActivity("the node is clean");
    try {
      await this.exclusiveNode.cleanUp(scope.podUids, { restart: scope.touchedKubelet || errors.length > 0 });
    } finally {
      // Last, because a kubelet can also crash over the removal of the spec's pods.
      const crash = isReported ? undefined : await crashDuring(tenure(), this.node);
      if (crash) {
        this.exclusiveNode.distrustKubelet();
        await reportCause(crash);
      }
    }
    return supervisor.stillRunning;
  }

  /** It begins with the kubelet that the spec was given: the one before may be an earlier spec's, which crash-loops. */
  private tenure(since: string, spec?: NodeAccess, signals = false): Tenure {
    const starts = [...this.node.control.starts, ...(spec?.control.starts ?? [])]
      .filter(({ at }) => Number(at) >= Number(since))
      .sort((a, b) => Number(a.at) - Number(b.at));
    return { since: this.exclusiveNode.restartedAt ?? since, askedFor: { signals, starts } };
  }

  private briefAccess(): NodeAccess {
    const signal = AbortSignal.timeout(EVIDENCE_SECONDS * this.setup.pace.timeoutScale * 1000);
    return this.lane.cluster.node(this.lane.name, signal);
  }

  private async explained(cause: unknown, job: Job, scope: Omit<EvidenceScope, "namespace">): Promise<JobResult> {
    const { namespace, reportFolder } = this.setup;
    const folder = { reportFolder, path: job.evidencePath };
    const evidence = await collectEvidence(this.briefAccess(), folder, { ...scope, namespace });
    return { outcome: isFailure(cause) ? "failed" : "error", problem: describeProblem(cause), ...evidence };
  }
}
