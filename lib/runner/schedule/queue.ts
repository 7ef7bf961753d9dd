import { pace } from "../../base/pace.js";
import { CALM_PATIENCE } from "../pressure/starvation.js";
import { Monitor, now } from "../pressure/monitor.js";
import { nextFleetStep, type FleetBound } from "./fleet-step.js";
import type { BootJob, ClusterState, Job, NodeJob, NodeState, Situation, Step } from "./jobs.js";
import { nextStep } from "./next-step.js";

const TICK_MS = 250;
const KEPT_STEPS = 200;

/** What a job is told when its turn has come, or never will. */
export type Turn = Extract<Step, { job: Job }> | { do: "withdraw" };

/** What carries out the steps that concern a cluster's nodes. */
export interface Steward {
  /** Is aborted when no job can run on the cluster any more. */
  readonly signal: AbortSignal;
  /** The nodes whose stalls are also this one's: itself, and its control plane. */
  dependsOn: (node: NodeState) => string[];
  /** Lends or reclaims a node, and returns its new role. */
  change: (node: NodeState, step: "lend" | "reclaim") => Promise<NodeState["role"]>;
}

/** A machine, and the work that is on it or waits for it. */
class Host {
  readonly monitor: Monitor = new Monitor();
  readonly waiting: Set<Job> = new Set();
  readonly clusters: Map<ClusterState, Steward | undefined> = new Map();
  admittedAt: number[] = [];

  /** Takes the measures once, and gives a function that tells the situation as each step leaves it. */
  measure(moment: number, roomForNodes: number): () => Situation {
    const { monitor } = this;
    for (const [{ nodes }, steward] of this.clusters)
      for (const node of nodes) {
        const names = steward?.dependsOn(node) ?? [];
        node.silentSeconds = monitor.silentSeconds(names);
        if (monitor.isCalm(names)) node.calmAt = moment;
      }
    this.admittedAt = this.admittedAt.slice(-KEPT_STEPS);
    const measured = { now: moment, pressure: monitor.pressure(), calmPatience: pace.seconds(CALM_PATIENCE) };
    return () => ({
      ...measured,
      roomForNodes,
      admittedAt: this.admittedAt,
      waiting: [...this.waiting],
      clusters: [...this.clusters.keys()],
    });
  }
}

/** The jobs that wait in one run. It takes the steps that a pure function chooses, and decides nothing itself. */
export class Queue {
  /** How many nodes the host can hold at once. */
  roomForNodes = 0;
  /** Of a fleet: the namespaces that the cluster has yet to remove. */
  terminating = 0;
  private readonly hasStopped: () => boolean;
  private readonly fleet: FleetBound | undefined;
  private readonly answers: Map<Job, (turn: Turn) => void> = new Map();
  /** It holds every cluster of kind. Of a fleet it has only the boots, since each node then gets a host of its own. */
  private readonly local: Host = new Host();
  private readonly remote: Map<ClusterState, Host> = new Map();
  private timer: NodeJS.Timeout | undefined;
  private lanes = 0;

  /** With a bound, each cluster of this queue is one node of a fleet. */
  constructor(hasStopped: () => boolean, fleet?: FleetBound) {
    this.hasStopped = hasStopped;
    this.fleet = fleet;
  }

  /** Whether nodes of a fleet wait for their turn. */
  get isAwaited(): boolean {
    return this.fleet !== undefined && this.local.waiting.size > 0;
  }

  monitorOf(cluster: ClusterState): Monitor {
    return this.hostOf(cluster).monitor;
  }

  /** How many idle lanes a cluster may keep, while others wait for them. */
  spareLanesOf(cluster: ClusterState): number {
    return this.isAwaited ? this.hostOf(cluster).waiting.size : Infinity;
  }

  /** The lanes of all clusters are numbered together, so that no two have one name. */
  nameLane(): string {
    return `lane ${++this.lanes}`;
  }

  turn(job: Job): Promise<Turn> {
    return new Promise((resolve) => {
      this.answers.set(job, resolve);
      this.hostOf(job.cluster).waiting.add(job);
      this.wake();
    });
  }

  /** Ends a job that was started. */
  release(job: NodeJob, node: NodeState): void {
    node.running = node.running.filter((other) => other !== job);
    this.wake();
  }

  withdraw(isConcerned: (job: Job) => boolean): void {
    for (const job of [...this.answers.keys()].filter(isConcerned)) this.tell(job, { do: "withdraw" });
  }

  /** Ends a cluster's boot. */
  open(cluster: ClusterState, steward: Steward): void {
    cluster.phase = "up";
    this.hostOf(cluster).clusters.set(cluster, steward);
    this.wake();
  }

  /** Is called once a cluster is gone, however far it came. */
  leave(cluster: ClusterState): void {
    this.withdraw((job) => job.cluster === cluster);
    this.hostOf(cluster).clusters.delete(cluster);
    this.remote.delete(cluster);
    this.wake();
  }

  private hostOf(cluster: ClusterState): Host {
    return this.remote.get(cluster) ?? this.local;
  }

  /** Not at once, so that jobs which are queued together are all seen. */
  private wake(afterMs = 0): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.advance(), afterMs);
  }

  private advance(): void {
    if (this.hasStopped()) this.withdraw(() => true);
    for (const [cluster, host] of this.remote)
      if (host.clusters.get(cluster)?.signal.aborted) this.withdraw((job) => job.cluster === cluster);
    if (this.answers.size === 0) return;
    const moment = now();
    const next = this.fleet ? this.stepsOfFleet(this.fleet, moment) : this.stepsOfOneHost(moment);
    for (let step = next(); step; step = next()) this.take(step, moment);
    this.wake(TICK_MS);
  }

  private stepsOfOneHost(moment: number): () => Step | undefined {
    const situation = this.local.measure(moment, this.roomForNodes);
    return () => nextStep(situation());
  }

  private stepsOfFleet(bound: FleetBound, moment: number): () => Step | undefined {
    const measured = new Map<Host, () => Situation>();
    const situationOf = (host: Host): Situation => {
      if (!measured.has(host)) measured.set(host, host.measure(moment, 0));
      return measured.get(host)!();
    };
    return () => {
      const [next] = this.local.waiting as Set<BootJob>;
      const hosts = [...this.remote.values()].map(situationOf);
      return nextFleetStep({ bound, hosts, next, terminating: this.terminating });
    };
  }

  private take(step: Step, moment: number): void {
    const { cluster } = "job" in step ? step.job : step;
    if ("job" in step) this.tell(step.job, step);
    if (step.do === "give up") return;
    if (step.do === "boot" && this.fleet) this.remote.set(cluster, new Host());
    const host = this.hostOf(cluster);
    host.admittedAt.push(moment);
    if (step.do === "boot") {
      cluster.phase = "booting";
      host.clusters.set(cluster, undefined);
    } else if (step.do === "start") {
      step.node.running.push(step.job);
      step.node.key = step.job.type === "spec" && step.job.isDisruptive ? undefined : step.job.key;
    } else {
      const { node } = step;
      node.role = "changing";
      void host.clusters
        .get(cluster)
        ?.change(node, step.do)
        .then((role) => {
          node.role = role;
          this.wake();
        });
    }
  }

  private tell(job: Job, turn: Turn): void {
    this.answers.get(job)?.(turn);
    this.answers.delete(job);
    this.hostOf(job.cluster).waiting.delete(job);
  }
}
