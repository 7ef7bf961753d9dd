import { canonicalJson } from "../../base/text.js";
import { isCrash } from "../../kubelet/crashes.js";
import type { KubernetesVersion } from "../../model/version.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { CaseResult, Problem } from "../../model/results.js";
import type { LiveCluster } from "../../providers/life.js";
import type { StagedSides } from "../../sdk/handles/sides.js";
import { hasStopped, type RunContext } from "../context.js";
import type { Job, JobResult, LaneSetup } from "../lane-child/protocol.js";
import { Lane } from "../lane-host/lane.js";
import type { ProcessPool } from "../lane-host/process-pool.js";
import { now, type Monitor } from "../pressure/monitor.js";
import { MOST_STARVED_ATTEMPTS, outwait, rerunNote, starvationMessage } from "../pressure/starvation.js";
import type { ClusterState, JobKind, NodeJob, NodeState } from "./jobs.js";
import type { Queue, Steward } from "./queue.js";

const MOST_FAILED_LOANS = 3;
/** A node that was starved this shortly before a job is still working off what has piled up. */
const RECOVERY_SECONDS = 10;

/** Something to be done on a node. */
export interface Order {
  kind: JobKind;
  place: NodeJob["place"];
  settings: KubeletSettings;
  estimate: number;
  /** Is asked for each attempt once that has a lane, and may then have nothing to do. */
  begin: (lane: string) => Omit<Job, "ticket" | "settings"> | undefined;
  /** Whether a result counts even if its node was starved. */
  isClean: (result: JobResult) => boolean;
}

export type OrderResult = JobResult &
  Pick<CaseResult, "lane" | "startedAt" | "seconds" | "load" | "starvedAttempts"> & { ticket?: number };

export interface TargetRules {
  target: string;
  version: KubernetesVersion;
  cgroup: 1 | 2;
  /** Such as "containerd 2.1.9". */
  runtime: string;
  /** What the kubelet runs with, under each job's own settings. */
  baseSettings: KubeletSettings;
  /** Each with base settings of its own. */
  sides?: StagedSides;
}

export interface LanePlan {
  rules: TargetRules;
  setup: Omit<LaneSetup, "cluster" | "node" | "ownNamespace" | "version">;
  processes: ProcessPool;
}

function notRun(message: string): OrderResult {
  return { outcome: "error", problem: { message }, seconds: 0 };
}

/** The lanes of one cluster. It carries out orders when the queue says so, and again if their node was starved. */
export class ClusterLanes implements Steward {
  /** What went wrong after a job had passed, by its ticket. */
  readonly lateErrors: Map<number, Problem> = new Map();
  private readonly context: RunContext;
  private readonly queue: Queue;
  private readonly monitor: Monitor;
  private readonly state: ClusterState;
  private readonly cluster: LiveCluster;
  private readonly plan: LanePlan;
  private readonly owners: Map<NodeState, Lane> = new Map();
  /** The idle lanes of each shared node. */
  private readonly guests: Map<NodeState, Lane[]> = new Map();
  private readonly underWay: Set<Promise<unknown>> = new Set();
  private tickets = 0;
  /** Breaking nodes is the trade of scenarios. So a restart is then no warning, and only those in a row count. */
  private hasPlayed = false;
  private failedLoans = 0;
  /** The result of every job that needs a shared node, once none can be had. */
  private refusal: OrderResult | undefined;
  private trouble: string | undefined;

  constructor(context: RunContext, queue: Queue, state: ClusterState, cluster: LiveCluster, plan: LanePlan) {
    this.context = context;
    this.queue = queue;
    this.monitor = queue.monitorOf(state);
    this.state = state;
    this.cluster = cluster;
    this.plan = plan;
    const role = cluster.controls ? "own" : "shared";
    state.nodes = cluster.workers.map((name) => ({ name, role, running: [], silentSeconds: 0, calmAt: -Infinity }));
    queue.open(state, this);
  }

  get signal(): AbortSignal {
    return this.context.signal;
  }

  get rules(): TargetRules {
    return this.plan.rules;
  }

  get isSerial(): boolean {
    return this.state.lanes === 1;
  }

  get nodeCount(): number {
    return this.state.nodes.length;
  }

  /** Gives nothing if the run has stopped, or the order had nothing to do. */
  async perform(order: Order): Promise<OrderResult | undefined> {
    const { kind, place, estimate, settings } = order;
    const starved: Required<CaseResult>["starvedAttempts"] = [];
    let last: OrderResult | undefined;
    let breaches: Required<JobResult>["breaches"] = [];
    let hasLostANode = false;
    while (starved.length < MOST_STARVED_ATTEMPTS) {
      if (place === "shared" && this.refusal) return this.refusal;
      const after = last && { attempts: starved.length, since: now() };
      const job = { ...kind, cluster: this.state, place, estimate, key: canonicalJson(settings), starved: after };
      const turn = await this.queue.turn(job);
      if (turn.do === "withdraw" && this.refusal && !hasStopped(this.context)) continue;
      if (turn.do !== "start" && last) break;
      if (turn.do === "give up") return this.givenUp(turn.forLackOf);
      if (turn.do !== "start") return undefined;
      const result = await this.attempt(order, job, turn.node);
      if (result === "no lane") continue;
      if (!result) break;
      // No lack of CPU time excuses a crash, or a status that the kubelet may never show.
      if (result.breaches) result.breaches = breaches = [...breaches, ...result.breaches];
      // An attempt that the run's end has cut short says so, however busy the host was.
      if (this.signal.aborted && result.outcome === "error") return result;
      if (result.load?.isStarved && !order.isClean(result) && !result.problem?.checks?.some(isCrash)) {
        starved.push({ problem: result.problem, load: result.load });
        last = result;
      } else if (!result.startedAt && !hasLostANode) hasLostANode = true;
      else if (starved.length === 0) return result;
      else return { ...result, starvedAttempts: starved, notes: [rerunNote(starved), ...(result.notes ?? [])] };
    }
    if (!last?.load) return undefined;
    const problem = { message: starvationMessage(last.load, starved.length, last.problem?.message) };
    return { ...last, outcome: "error", problem, trial: undefined, starvedAttempts: starved };
  }

  /** Waits until every node is clean. */
  async close(): Promise<void> {
    while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
    for (const lane of [...this.owners.values(), ...[...this.guests.values()].flat()]) lane.stop();
  }

  dependsOn({ name }: NodeState): string[] {
    return [name, ...this.cluster.controlPlanes];
  }

  change(node: NodeState, step: "lend" | "reclaim"): Promise<NodeState["role"]> {
    return this.track(step === "lend" ? this.lend(node) : this.reclaim(node));
  }

  private givenUp(forLackOf: "nodes" | "calm"): OrderResult {
    const load = this.monitor.recentLoad(this.state.nodes.flatMap((node) => this.dependsOn(node)));
    return forLackOf === "calm" && load
      ? notRun(starvationMessage(load, 0))
      : notRun(`not run, because no node was left to run it on: ${this.trouble}`);
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.underWay.add(work);
    return work.finally(() => this.underWay.delete(work));
  }

  /** Gives the result as soon as there is one. The job keeps its place until the node is clean. */
  private attempt(order: Order, job: NodeJob, node: NodeState): Promise<OrderResult | "no lane" | undefined> {
    const isGuest = job.place === "shared";
    const lane = isGuest ? (this.guests.get(node)?.shift() ?? this.newLane(node)) : this.ownerOf(node);
    return new Promise((resolve, reject) => {
      const work = async (): Promise<void> => {
        if (!(await this.isReady(lane))) {
          if (node.role === "shared" && this.cluster.controls) this.countFailedLoan(undefined);
          node.role = isGuest && this.cluster.controls ? "failing" : "broken";
          return resolve("no lane");
        }
        const asked = hasStopped(this.context) ? undefined : order.begin(lane.name);
        if (asked) await this.runOn(lane, node, { ...asked, settings: order.settings }, order, resolve);
        this.hasPlayed ||= job.type === "scenario";
        if (this.hasPlayed) lane.forgetRestarts();
        if (isGuest) this.keepIdle(node, lane);
        resolve(undefined);
      };
      this.track(work().finally(() => this.queue.release(job, node))).catch(reject);
    });
  }

  private keepIdle(node: NodeState, lane: Lane): void {
    const idle = [lane, ...(this.guests.get(node) ?? [])];
    for (const spare of idle.splice(this.queue.spareLanesOf(this.state))) spare.stop();
    this.guests.set(node, idle);
  }

  private async runOn(
    lane: Lane,
    node: NodeState,
    job: Omit<Job, "ticket">,
    { isClean }: Order,
    onResult: (result: OrderResult) => void,
  ): Promise<void> {
    const { monitor } = this;
    const [ticket, since, began] = [this.tickets++, now(), new Date()];
    const conclude = async (result: OrderResult): Promise<void> => {
      if (!isClean(result)) await monitor.catchUp(this.dependsOn(node), this.context.signal);
      onResult({ ...result, ticket, load: monitor.loadSince(this.dependsOn(node), since - RECOVERY_SECONDS) });
    };
    let concluded: Promise<void> | undefined;
    await lane.run({ ...job, ticket }, (result, endedAt) => {
      const seconds = (endedAt - began.getTime()) / 1000;
      concluded = conclude({ ...result, lane: lane.name, startedAt: began.toISOString(), seconds });
    });
    await (concluded ?? conclude(notRun(`its node could not be set up: ${lane.trouble}`)));
  }

  private async isReady(lane: Lane): Promise<boolean> {
    const isReady = await lane.ready();
    if (!isReady) this.trouble = lane.trouble;
    return isReady;
  }

  private ownerOf(node: NodeState): Lane {
    const lane = this.owners.get(node) ?? this.newLane(node, `lane-${this.state.nodes.indexOf(node) + 1}`);
    this.owners.set(node, lane);
    return lane;
  }

  private newLane(node: NodeState, ownNamespace?: string): Lane {
    const { signal, emit, say, warn } = this.context;
    const { monitor } = this;
    const { address, controls } = this.cluster;
    const name = this.queue.nameLane();
    const repair = (reason: string): Promise<void> | undefined =>
      controls?.repair(node.name, () => (this.hasPlayed ? say : warn)(`restarting the node of ${name}: ${reason}`));
    return new Lane(
      name,
      { ...this.plan.setup, version: this.rules.version.toString(), cluster: address, node: node.name, ownNamespace },
      {
        signal,
        processes: this.plan.processes,
        onActivity: (text) => emit({ type: "activity", lane: name, text }),
        onLateError: (ticket, problem) => void (this.lateErrors.has(ticket) || this.lateErrors.set(ticket, problem)),
        onPodStarted: (seconds) => monitor.notePodStart(seconds),
        lostSeconds: () => monitor.lostSeconds(this.dependsOn(node)),
        outwait: () => outwait(monitor, this.dependsOn(node), signal),
        // Somebody else's node is never restarted, so a lane that has lost it only begins anew.
        repair: ownNamespace || !controls ? async (reason) => repair(reason) : undefined,
      },
    );
  }

  /** Has a node's own lane ready it for guests, or clean it after them. Gives the result, unless the node broke. */
  private async chore(owner: Lane, type: "lend" | "reclaim"): Promise<JobResult | undefined> {
    const { target, baseSettings } = this.rules;
    let answer: JobResult | undefined;
    const job = { ticket: this.tickets++, task: { type }, access: "exclusive", needs: {}, timeoutSeconds: 0 } as const;
    const evidencePath = `artifacts/${target}/shared-node`;
    await owner.run({ ...job, settings: layerSettings(baseSettings), evidencePath }, (result) => (answer = result));
    return answer;
  }

  private async lend(node: NodeState): Promise<NodeState["role"]> {
    const owner = this.ownerOf(node);
    if (!(await this.isReady(owner))) return "broken";
    node.key = undefined;
    const lent = await this.chore(owner, "lend");
    if (lent?.outcome === "passed") {
      await this.cluster.controls?.weigh(node.name, Math.min(this.state.lanes, this.state.lanesOnANode));
      return "shared";
    }
    if (await outwait(this.monitor, this.dependsOn(node), this.context.signal)) return "own";
    const load = this.monitor.recentLoad(this.dependsOn(node));
    const starved = load?.isStarved && notRun(starvationMessage(load, 0, lent?.problem?.message));
    // A kubelet that will not run with the settings of every spec has failed them all.
    this.countFailedLoan(starved || (lent && { ...lent, seconds: 0 }));
    return "own";
  }

  private async reclaim(node: NodeState): Promise<NodeState["role"]> {
    const guests = this.guests.get(node)?.splice(0) ?? [];
    guests.forEach((lane) => lane.stop());
    await this.cluster.controls?.weigh(node.name, 1);
    const owner = this.ownerOf(node);
    if (!(await this.isReady(owner))) return "broken";
    await this.chore(owner, "reclaim");
    return "own";
  }

  private countFailedLoan(result: OrderResult | undefined): void {
    if (++this.failedLoans < MOST_FAILED_LOANS) return;
    this.refusal = result ?? notRun(`not run, because no node could be shared: ${this.trouble}`);
    this.queue.withdraw((job) => job.cluster === this.state && job.type !== "boot" && job.place === "shared");
  }
}
