import { EventEmitter, once } from "node:events";

export interface Queued {
  /** Items with equal keys share a kubelet restart. */
  key: string;
  estimate: number;
  alone: boolean;
  early?: boolean;
}

/** A saved restart is worth more than exact order, until the end is so near that only its own duration counts. */
const SAME_KEY_BONUS_SECONDS = 15;
const RESTART_SECONDS = 2;

/** Whether the longest item may be put off without ending the run late, even if it takes twice its estimate. */
function hasSlack(waiting: Pick<Queued, "estimate">[], busyLanes: number): boolean {
  const estimates = waiting.map(({ estimate }) => estimate);
  const secondsLeft = estimates.reduce((sum, estimate) => sum + estimate, 0) / (busyLanes + 1);
  return estimates.every((estimate) => 2 * estimate < secondsLeft);
}

/** Hands items to lanes: the longest first, preferring the lane's current settings, and last those that run alone. */
export class Queue<Item extends Queued> {
  private readonly waiting: Item[];
  private readonly taken: Set<Item> = new Set();
  private readonly changes: EventEmitter = new EventEmitter().setMaxListeners(0);

  constructor(items: Item[]) {
    this.waiting = [...items];
  }

  /** Waits for an item. Undefined means that none is left, and that none can come back. */
  async take(currentKey: string | undefined): Promise<Item | undefined> {
    while (this.waiting.length + this.taken.size > 0) {
      const item = this.choose(currentKey);
      if (item) {
        this.waiting.splice(this.waiting.indexOf(item), 1);
        this.taken.add(item);
        return item;
      }
      await once(this.changes, "change");
    }
    return undefined;
  }

  release(item: Item, { again }: { again: boolean }): void {
    this.taken.delete(item);
    if (again) this.waiting.push(item);
    this.changes.emit("change");
  }

  /** Removes and returns all that wait. */
  drain(): Item[] {
    const items = this.waiting.splice(0);
    this.changes.emit("change");
    return items;
  }

  private choose(currentKey: string | undefined): Item | undefined {
    if ([...this.taken].some(({ alone }) => alone)) return undefined;
    const sociable = this.waiting.filter(({ alone }) => !alone);
    const candidates = sociable.length > 0 || this.taken.size > 0 ? sociable : this.waiting;
    const bonus = hasSlack(candidates, this.taken.size) ? SAME_KEY_BONUS_SECONDS : RESTART_SECONDS;
    const worth = ({ key, estimate }: Item): number => estimate + (key === currentKey ? bonus : 0);
    return candidates.toSorted((a, b) => worth(b) - worth(a))[0];
  }
}

/**
 * Hands out the specs that share nodes. Long specs mostly wait and short ones mostly compute, so half of the lanes work
 * from each end, which keeps the processor evenly busy.
 */
export class MixingQueue<Item extends Pick<Queued, "estimate" | "early">> {
  /** The early ones, and then the longest first. */
  readonly waiting: Item[];
  private readonly long: Set<Item> = new Set();
  private readonly short: Set<Item> = new Set();

  constructor(items: Item[]) {
    this.waiting = items.toSorted(
      (a, b) => Number(b.early ?? false) - Number(a.early ?? false) || b.estimate - a.estimate,
    );
  }

  take(): Item | undefined {
    const { waiting, long, short } = this;
    const [longest, shortest] = [waiting[0], waiting.at(-1)];
    if (!longest || !shortest) return undefined;
    const canWait = !longest.early && longest.estimate > shortest.estimate && hasSlack(waiting, long.size + short.size);
    const isShort = canWait && short.size < long.size;
    const item = isShort ? waiting.pop()! : waiting.shift()!;
    (isShort ? short : long).add(item);
    return item;
  }

  release(item: Item, { again }: { again: boolean }): void {
    this.long.delete(item);
    this.short.delete(item);
    if (again) this.waiting.unshift(item);
  }
}
