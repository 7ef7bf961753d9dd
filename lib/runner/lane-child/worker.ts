import { sharedController } from "../../base/abort.js";
import type { Preparation } from "../../sdk/handles/preparation.js";
import type { Pod } from "../../kube/objects.js";
import { noteRequest } from "../../sdk/waits/readings.js";
import { SpecClock } from "../../sdk/waits/spec-clock.js";
import { HostError, InputError, messageOf } from "../../base/errors.js";
import { redact } from "../../base/redact.js";
import { driverBreachesIn } from "../../invariants/drivers/timeline.js";
import { PodWatch } from "../../invariants/pod-watch.js";
import { breachesIn } from "../../invariants/timeline.js";
import { isCrash } from "../../kubelet/crashes.js";
import { KubernetesVersion } from "../../model/version.js";
import { openCluster } from "../../providers/open.js";
import { isOwn } from "../../providers/provider.js";
import { describeProblem, isFailure } from "../../sdk/declare/failures.js";
import { Grant } from "../../sdk/declare/grant.js";
import { requestGuard } from "../../sdk/declare/request-guard.js";
import { innermost, killedUnits, type Requirements } from "../../sdk/declare/requirements.js";
import { TestNode, type NodeFacts } from "../../sdk/handles/test-node.js";
import { Player } from "../../sdk/scenario/player.js";
import { recordSurface } from "../../surface/record.js";
import { Diagnosis, skipped, type LaneNode } from "./diagnosis.js";
import { driveSpec, Skipped } from "./drive.js";
import { ExclusiveNode } from "./exclusive-node.js";
import { probeNode, unmetNeed } from "./host-needs.js";
import type { LoadedSpec } from "./load.js";
import { Mutant } from "./mutant.js";
import { PremiseCheck } from "./premises/check.js";
import type { FromLane, Job, JobResult, LaneSetup } from "./protocol.js";
import { reportSafe } from "./report-safe.js";
import type { SpecPeriod } from "./root-cause.js";
import { SharedNode } from "./shared-node.js";
import { Supervisor, uncaught } from "./supervise.js";
import { chargeUncaughtTo } from "./uncaught.js";

interface Attached extends LaneNode {
  facts: NodeFacts;
  closed: AbortController;
  send: (message: FromLane) => void;
}

/** Runs the jobs of one lane, one at a time. */
export class Worker {
  private readonly lane: Attached;
  private readonly diagnosis: Diagnosis;
  private running: Supervisor | undefined;

  private constructor(lane: Attached) {
    this.lane = lane;
    this.diagnosis = new Diagnosis(lane);
  }

  static async attach(setup: LaneSetup, send: Attached["send"]): Promise<Worker> {
    const { ownNamespace, namespacePrefix, workload } = setup;
    const cluster = await openCluster(setup.cluster);
    await cluster.attach(setup.node);
    const closed = sharedController();
    const node = cluster.node(setup.node, closed.signal);
    const use =
      ownNamespace !== undefined && isOwn(node)
        ? new ExclusiveNode(node, ownNamespace)
        : new SharedNode(cluster, node, setup);
    if (use instanceof ExclusiveNode) await use.takeOver(cluster, namespacePrefix);
    const host = setup.host ?? (await probeNode(node.shell!));
    const facts = { version: KubernetesVersion.of(setup.version), host, workload };
    return new Worker({ setup, cluster, node, use, facts, closed, send });
  }

  /** Ends whatever the lane still does, in a process that goes on serving others. */
  close(): void {
    const reason = new Error("the lane was closed");
    this.running?.charge(reason);
    this.lane.closed.abort(reason);
    this.lane.cluster.close();
  }

  lose(seconds: number): void {
    this.running?.scope.clock.lose(seconds);
    this.lane.send({ type: "waits-on" });
  }

  /** Sends the job's result, cleans the node, and returns whether this process is unfit for another job. */
  async run(job: Job, spec: LoadedSpec | undefined): Promise<boolean> {
    const { setup, node, use, facts, send } = this.lane;
    const answer = (result: JobResult): false => (send({ type: "result", result: reportSafe(result) }), false);
    const reason = spec?.test.isPending()
      ? "marked as skipped in its file"
      : await unmetNeed(job.needs, facts.host, node);
    if (reason) return answer(skipped(reason));
    send({ type: "activity", text: "the node is ready for the spec" });
    const since = await use.checkIn();
    if (job.task.type === "reclaim" && use instanceof ExclusiveNode) {
      await use.reclaim(setup.namespacePrefix);
      return answer({ outcome: "passed" });
    }
    const mutant = job.task.type === "spec" && job.task.mutation ? new Mutant(job.task.mutation) : undefined;
    let preparation: Preparation;
    try {
      preparation = await (mutant ? mutant.prepare(use, node, job, since) : use.prepare(job, since));
    } catch (error) {
      if (!isFailure(error) && !(error instanceof InputError) && !this.diagnosis.obstacle(error)) throw error;
      const cause = await this.diagnosis.rootCause(error, this.diagnosis.period(since));
      const evidence = { since, lastAnswers: node.endpoints.lastAnswers, podUids: new Set<string>() };
      answer(
        await this.diagnosis.explained(cause, job, {
          ...evidence,
          namespace: setup.ownNamespace ?? setup.namespacePrefix,
        }),
      );
      await use.cleanUp(undefined, true);
      return false;
    }
    return job.task.type === "lend"
      ? answer({ outcome: "passed" })
      : this.execute(job, spec, preparation, since, mutant);
  }

  private async execute(
    job: Job,
    spec: LoadedSpec | undefined,
    preparation: Preparation,
    since: string,
    mutant: Mutant | undefined,
  ): Promise<boolean> {
    const { setup, cluster, use, facts, send } = this.lane;
    const { namespace } = preparation;
    const supervisor = (this.running = new Supervisor(
      new SpecClock(setup.realTime),
      (text) => send({ type: "activity", text: redact(text) }),
      (seconds) => send({ type: "began", seconds }),
    ));
    const { scope, errors } = supervisor;
    scope.clock.starts.onStarted = (seconds) => send({ type: "pod-started", seconds });
    const guard = requestGuard(job.access, { namespace, node: setup.node });
    const access = cluster.node(setup.node, supervisor.nodeSignal, (request) => {
      noteRequest(request.path);
      const allowed = guard?.(request);
      return mutant ? mutant.intercept(request, allowed?.onRefusal) : allowed;
    });
    const node = new TestNode(facts, new Grant(job.access, access), scope, preparation);
    let hasPassed = false;
    chargeUncaughtTo(node, (error) => {
      supervisor.charge(uncaught(error));
      if (hasPassed) send({ type: "late-error", ticket: job.ticket, problem: describeProblem(uncaught(error)) });
    });

    const requirements = spec?.requirements ?? [];
    const period = (): SpecPeriod =>
      this.diagnosis.period(since, access, { signals: killedUnits(requirements), kills: scope.kills });
    // A scenario has witnesses of its own.
    const isJudged = spec && !innermost(requirements, "writesPodStatus");
    const premises = this.premisesOf(requirements, namespace, supervisor);
    const watch = this.watchPods(namespace, supervisor, premises);
    const report = (type: "provisional" | "result", result: JobResult): void => {
      const { waits, plots, notes, clock } = scope;
      const [pods, drivers] = [watch.pods(), scope.drivers.map((record) => record.history())];
      send({
        type,
        result: reportSafe({
          ...result,
          inputs: mutant?.inputs,
          waits,
          plots,
          notes,
          measures: scope.measures.length > 0 ? scope.measures : undefined,
          takeovers: scope.takeovers.length > 0 ? scope.takeovers : undefined,
          podStartSeconds: clock.starts.seconds.map((seconds) => Number(seconds.toFixed(1))),
          breaches: isJudged ? [...breachesIn(pods), ...driverBreachesIn(drivers, pods)] : undefined,
        }),
      });
    };
    let isReported = false;
    /** A failure may be a known bug, which must not hide a crash that follows it. */
    let awaitsCrash = true;
    const reportCause = async (cause: unknown): Promise<void> => {
      const { lastAnswers } = access.endpoints;
      const evidence = {
        namespace,
        since,
        began: preparation.since,
        lastAnswers,
        podUids: scope.podUids,
        drivers: scope.drivers,
        callLogs: scope.callLogs,
      };
      const result = await this.diagnosis.explained(cause, job, evidence, premises);
      awaitsCrash =
        !isReported && isOwn(access) && result.outcome === "failed" && !result.problem?.checks?.some(isCrash);
      report(awaitsCrash ? "provisional" : "result", result);
      isReported = true;
    };
    const reportFirstError = async (): Promise<void> => {
      const [error] = errors.filter((each) => !(each instanceof Skipped));
      if (!error || isReported) return;
      const cause = await this.diagnosis.rootCause(error, period());
      // No premise excuses a crash.
      await reportCause(premises && cause === error ? await premises.causeOf(error) : cause);
    };

    let product: Pick<JobResult, "surface" | "trial"> = {};
    await supervisor.runBody(node, job.timeoutSeconds, async () => {
      premises?.beforeSpec();
      // The relay is the mutant's, so it does not depend on the spec's access.
      await mutant?.begin(scope, () => new TestNode(facts, new Grant("exclusive", access), scope, preparation));
      if (spec) await driveSpec(spec);
      else if (job.task.type === "scenario") {
        const { history, ...trial } = await Player.play(node, job.task);
        product = { trial: trial.breaches.length > 0 ? { ...trial, history } : trial };
      } else product = { surface: await recordSurface(node, job.access) };
    });
    const broken = errors.length === 0 ? await premises?.broken() : undefined;
    if (broken) errors.push(broken);
    // The evidence of a failure is taken before the deferred steps undo it.
    await reportFirstError();
    await supervisor.finish(node);
    if (isJudged && watch.failure && watch.failure !== supervisor.nodeSignal.reason) {
      const gap = `the invariants were not checked to the end: ${messageOf(watch.failure)}`;
      // A role that may not watch pods is the user's choice.
      if (this.diagnosis.obstacle(watch.failure)) scope.notes.push(`On this cluster ${gap}`);
      else errors.push(new HostError(gap));
    }
    await reportFirstError();
    if (!isReported) {
      hasPassed = errors.length === 0;
      report("provisional", hasPassed ? { outcome: "passed", ...product } : skipped(messageOf(errors[0])));
    }

    scope.showActivity("the node is clean");
    try {
      await use.cleanUp(scope, errors.length > 0);
    } finally {
      // Last, because a kubelet can also crash over the removal of the spec's pods.
      const crash = awaitsCrash ? await this.diagnosis.crashDuring(period()) : undefined;
      if (crash && (!isReported || isFailure(crash))) {
        use.distrustKubelet();
        await reportCause(crash);
      }
    }
    return supervisor.stillRunning;
  }

  /** On a cluster of nodeproof's own, all is as the spec has asked. */
  private premisesOf(
    requirements: Requirements[],
    namespace: string,
    supervisor: Supervisor,
  ): PremiseCheck | undefined {
    const { node, use } = this.lane;
    if (isOwn(node) || !(use instanceof SharedNode)) return undefined;
    return new PremiseCheck({
      requirements,
      namespace,
      configz: use.configz,
      pods: supervisor.scope.premises,
      node: () => this.diagnosis.briefAccess(),
      stop: (reason) => supervisor.charge(reason),
    });
  }

  /** A spec that has its node to itself may put pods into any namespace. */
  private watchPods(namespace: string, { nodeSignal, scope }: Supervisor, premises?: PremiseCheck): PodWatch {
    const { cluster, setup, use } = this.lane;
    const collection = use instanceof ExclusiveNode ? "/api/v1/pods" : `/api/v1/namespaces/${namespace}/pods`;
    const changes = cluster
      .node(setup.node, nodeSignal)
      .api.changes<Pod>(collection, "0", `spec.nodeName=${setup.node}`);
    return new PodWatch(scope.clock.starts.observing(premises?.observing(changes) ?? changes));
  }
}
