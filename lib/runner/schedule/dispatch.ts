import PQueue from "p-queue";
import { hasStopped, type RunContext } from "../context.js";
import type { LaneSetup } from "../lane-child/protocol.js";
import { Lane } from "../lane-host/lane.js";
import type { ProcessPool } from "../lane-host/process-pool.js";
import type { PlannedSpec } from "../plan/plan.js";
import { lanesOnANode, sharesNode } from "./lanes.js";
import { MixingQueue, Queue, type Queued } from "./queue.js";
import { SpecRunner, type TargetRules, type Work } from "./spec-runner.js";

/** A node's turn at being shared. It comes first, because it lasts until no spec that may share is left. */
interface Loan extends Queued {
  failures: number;
}
const MOST_FAILED_LOANS = 3;

/** What a cluster knows of those that run at the same time. */
export interface Neighbours {
  /** They number their lanes together, so that no two have one name. */
  nextLane: () => number;
  /** Resolves once those that began before this one are gone. */
  gone: Promise<unknown>;
}

export interface Assignment extends TargetRules {
  specs: PlannedSpec[];
  recordSurface: boolean;
  /** The most specs that run at once. */
  lanes: number;
  processes: ProcessPool;
  neighbours?: Neighbours;
}

/** Nodes of nodeproof's own, each with a namespace for the specs that have it to themselves. */
export interface OwnNodes {
  nodes: LaneSetup[];
  /** How many of them are shared at first. */
  sharedNodes: number;
  repair: (node: string, onRestart: () => void) => Promise<void>;
  /** Gives a node the CPU share of this many lanes. With that of one, the specs that share it would starve. */
  weigh: (node: string, lanes: number) => Promise<void>;
}

/** Runs the specs of one cluster until each has an outcome, or the run stops. */
export class Dispatch {
  private readonly context: RunContext;
  private readonly assignment: Assignment;
  private readonly runner: SpecRunner;
  private readonly slots: PQueue;
  private readonly lanes: Lane[] = [];
  /** The specs that may share a node. */
  private readonly sharing: MixingQueue<Work>;

  constructor(context: RunContext, assignment: Assignment) {
    this.context = context;
    this.assignment = assignment;
    this.runner = new SpecRunner(context, assignment);
    this.slots = new PQueue({ concurrency: assignment.lanes });
    this.sharing = new MixingQueue(
      assignment.specs.filter(sharesNode).map((spec) => this.runner.add(spec, spec.requirements.access)),
    );
  }

  runOnOwnNodes(own: OwnNodes): Promise<void> {
    const { nodes, sharedNodes } = own;
    const { specs, recordSurface } = this.assignment;
    const exclusive = [...specs.filter((spec) => !sharesNode(spec)), ...(recordSurface ? [undefined] : [])];
    const loan = (): Loan => ({ key: "", estimate: Number.MAX_SAFE_INTEGER, alone: false, failures: 0 });
    const queue = new Queue<Work | Loan>([
      ...Array.from({ length: sharedNodes }, loan),
      ...exclusive.map((spec) => this.runner.add(spec, "exclusive")),
    ]);
    return this.run(() => Promise.all(nodes.map((setup) => this.serve(setup, queue, own))));
  }

  /** For a node that is somebody else's. Every spec of the assignment must be one that may share it. */
  runOnSharedNode(setup: LaneSetup): Promise<void> {
    if (this.assignment.recordSurface) this.sharing.waiting.unshift(this.runner.add(undefined, "pods"));
    // Such a node is never restarted, so a lane that has lost it only begins anew.
    return this.run(() => this.share(setup, this.assignment.lanes, () => Promise.resolve()));
  }

  private async run(serve: () => Promise<unknown>): Promise<void> {
    try {
      await serve();
    } finally {
      this.lanes.forEach((lane) => lane.stop());
    }
    this.runner.finish();
    if (hasStopped(this.context)) return;
    const message = `not run, because no node was left to run it on: ${this.lanes.find(({ trouble }) => trouble)?.trouble}`;
    this.context.results.settleRest(this.assignment.specs, { outcome: "error", problem: { message } });
  }

  private newLane(setup: LaneSetup, repair?: OwnNodes["repair"]): Lane {
    const { signal, emit, warn } = this.context;
    const name = `lane ${this.assignment.neighbours?.nextLane() ?? this.lanes.length + 1}`;
    const lane = new Lane(name, setup, {
      signal,
      processes: this.assignment.processes,
      onActivity: (text) => emit({ type: "activity", lane: name, text }),
      onLateError: (ticket, problem) => this.runner.noteLateError(ticket, problem),
      repair: repair && ((reason) => repair(setup.node, () => warn(`restarting the node of ${name}: ${reason}`))),
    });
    this.lanes.push(lane);
    return lane;
  }

  private async serve(setup: LaneSetup, queue: Queue<Work | Loan>, own: OwnNodes): Promise<void> {
    const lane = this.newLane(setup, own.repair);
    let key: string | undefined;
    while ((await lane.ready()) && !hasStopped(this.context)) {
      const work = await queue.take(key);
      if (!work) return;
      key = work.key;
      if (work.alone) await this.assignment.neighbours?.gone;
      // A node of its own is the scarcer thing, so its specs have the first claim to a slot.
      const again =
        "failures" in work
          ? await this.lend(lane, setup, work, own)
          : await this.slots.add(async () => !hasStopped(this.context) && this.runner.attempt(lane, work), {
              priority: 1,
            });
      queue.release(work, { again: again === true });
    }
    if (hasStopped(this.context)) queue.drain();
  }

  /** Lets other lanes share a lane's node. Returns whether another turn is needed, as when the node broke. */
  private async lend(owner: Lane, setup: LaneSetup, loan: Loan, { weigh }: OwnNodes): Promise<boolean> {
    if (this.sharing.waiting.length === 0 || hasStopped(this.context)) return false;
    const lent = await this.runner.chore(owner, "lend");
    if (lent?.outcome === "passed") {
      const room = lanesOnANode(Number(this.context.userFields.maxPods));
      const lanes = Math.min(this.assignment.lanes, room, this.sharing.waiting.length);
      if (lanes > 1) await weigh(setup.node, lanes);
      await this.share({ ...setup, ownNamespace: undefined }, lanes);
      if (lanes > 1) await weigh(setup.node, 1);
      await this.runner.chore(owner, "reclaim");
    }
    if (this.sharing.waiting.length === 0 || hasStopped(this.context)) return false;
    if (++loan.failures < MOST_FAILED_LOANS) return true;
    // A kubelet that will not run with the settings of every spec has failed them all.
    const specs = this.sharing.waiting.flatMap(({ spec }) => spec ?? []);
    if (lent?.outcome === "failed") this.context.results.settleRest(specs, lent);
    return false;
  }

  private async share(setup: LaneSetup, lanes: number, repair?: OwnNodes["repair"]): Promise<void> {
    const serve = async (): Promise<void> => {
      let lane: Lane | undefined;
      const isDue = (): boolean => this.sharing.waiting.length > 0 && !hasStopped(this.context);
      const runNext = async (): Promise<boolean> => {
        const work =
          isDue() && (await (lane ??= this.newLane(setup, repair)).ready()) && isDue() && this.sharing.take();
        if (work) this.sharing.release(work, { again: await this.runner.attempt(lane!, work) });
        return Boolean(work);
      };
      while (await this.slots.add(runNext));
    };
    await Promise.all(Array.from({ length: Math.min(lanes, this.sharing.waiting.length) }, serve));
  }
}
