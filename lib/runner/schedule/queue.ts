import { pace } from "../../base/pace.js";
import { CALM_PATIENCE } from "../pressure/starvation.js";
import { Monitor, now } from "../pressure/monitor.js";
import type { ClusterState, Job, NodeJob, NodeState, Step } from "./jobs.js";
import { nextStep } from "./next-step.js";

const TICK_MS = 250;
const KEPT_STEPS = 200;

/** What a job is told when its turn has come, or never will. */
export type Turn = Extract<Step, { job: Job }> | { do: "withdraw" };

/** What carries out the steps that concern a cluster's nodes. */
export interface Steward {
  /** The nodes whose stalls are also this one's: itself, and its control plane. */
  dependsOn: (node: NodeState) => string[];
  /** Lends or reclaims a node, and returns its new role. */
  change: (node: NodeState, step: "lend" | "reclaim") => Promise<NodeState["role"]>;
}

/** The jobs that wait for one host. It takes the steps that `nextStep` chooses, and decides nothing itself. */
export class Queue {
  readonly monitor: Monitor = new Monitor();
  /** How many nodes the host can hold at once. */
  roomForNodes = 0;
  private readonly hasStopped: () => boolean;
  private readonly waiting: Map<Job, (turn: Turn) => void> = new Map();
  private readonly clusters: Map<ClusterState, Steward | undefined> = new Map();
  private admittedAt: number[] = [];
  private timer: NodeJS.Timeout | undefined;
  private lanes = 0;

  constructor(hasStopped: () => boolean) {
    this.hasStopped = hasStopped;
  }

  /** The lanes of all clusters are numbered together, so that no two have one name. */
  nameLane(): string {
    return `lane ${++this.lanes}`;
  }

  turn(job: Job): Promise<Turn> {
    return new Promise((resolve) => {
      this.waiting.set(job, resolve);
      this.wake();
    });
  }

  /** Ends a job that was started. */
  release(job: NodeJob, node: NodeState): void {
    node.running = node.running.filter((other) => other !== job);
    this.wake();
  }

  withdraw(isConcerned: (job: Job) => boolean): void {
    for (const job of [...this.waiting.keys()].filter(isConcerned)) this.tell(job, { do: "withdraw" });
  }

  /** Ends a cluster's boot. */
  open(cluster: ClusterState, steward: Steward): void {
    cluster.phase = "up";
    this.clusters.set(cluster, steward);
    this.wake();
  }

  /** Is called once a cluster is gone, however far it came. */
  leave(cluster: ClusterState): void {
    this.clusters.delete(cluster);
    this.wake();
  }

  /** Not at once, so that jobs which are queued together are all seen. */
  private wake(afterMs = 0): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.advance(), afterMs);
  }

  private advance(): void {
    if (this.hasStopped()) this.withdraw(() => true);
    if (this.waiting.size === 0) return;
    const { monitor, roomForNodes } = this;
    const moment = now();
    for (const [{ nodes }, steward] of this.clusters)
      for (const node of nodes) {
        const names = steward?.dependsOn(node) ?? [];
        node.silentSeconds = monitor.silentSeconds(names);
        if (monitor.isCalm(names)) node.calmAt = moment;
      }
    this.admittedAt = this.admittedAt.slice(-KEPT_STEPS);
    const { admittedAt } = this;
    const measured = { now: moment, pressure: monitor.pressure(), calmPatience: pace.seconds(CALM_PATIENCE) };
    const next = (): Step | undefined =>
      nextStep({
        ...measured,
        roomForNodes,
        admittedAt,
        waiting: [...this.waiting.keys()],
        clusters: [...this.clusters.keys()],
      });
    for (let step = next(); step; step = next()) {
      if (step.do !== "give up") admittedAt.push(moment);
      this.take(step);
    }
    this.wake(TICK_MS);
  }

  private take(step: Step): void {
    if (step.do === "boot") {
      step.job.cluster.phase = "booting";
      this.clusters.set(step.job.cluster, undefined);
    } else if (step.do === "start") {
      step.node.running.push(step.job);
      step.node.key = step.job.type === "spec" && step.job.isDisruptive ? undefined : step.job.key;
    }
    if ("job" in step) return this.tell(step.job, step);
    const { cluster, node } = step;
    node.role = "changing";
    void this.clusters
      .get(cluster)
      ?.change(node, step.do)
      .then((role) => {
        node.role = role;
        this.wake();
      });
  }

  private tell(job: Job, turn: Turn): void {
    this.waiting.get(job)?.(turn);
    this.waiting.delete(job);
  }
}
