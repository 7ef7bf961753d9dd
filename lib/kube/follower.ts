import { setTimeout as sleep } from "node:timers/promises";
import { sharedController } from "../base/abort.js";
import type { KubeApi } from "./api.js";
import type { Change } from "./watch.js";

type Followed = { metadata?: { name?: string; resourceVersion?: string } } | undefined;

/** The latest state of one object, by watch. Where a watch fails or is forbidden, it reads the object instead. */
export class Follower<T extends Followed> {
  private readonly api: KubeApi;
  private readonly collection: string;
  private readonly read: () => Promise<T>;
  private readonly closed: AbortController = sharedController();
  private latest: T | undefined;
  private hasAsked = false;
  private mayWatch = true;
  private changes: AsyncGenerator<Change<T>> | undefined;
  private coming: Promise<Change<T> | "failed"> | undefined;

  constructor(api: KubeApi, collection: string, read: () => Promise<T>) {
    this.api = api;
    this.collection = collection;
    this.read = read;
  }

  /** The present state at first, and then the next one, or the same again when none has come in this time. */
  async next(patienceMs: number): Promise<T> {
    const { latest, api } = this;
    if (latest && this.mayWatch) {
      const change = await this.nextChange(latest, patienceMs);
      if (!change) return latest;
      if (change !== "failed" && !change.isGone) return (this.latest = change.object);
      this.mayWatch = false;
    } else if (this.hasAsked) await sleep(patienceMs, undefined, { signal: this.closed.signal });
    api.signal.throwIfAborted();
    this.hasAsked = true;
    return (this.latest = await this.read());
  }

  close(): void {
    this.closed.abort();
  }

  private async nextChange(since: NonNullable<T>, patienceMs: number): Promise<Change<T> | "failed" | undefined> {
    const { name = "", resourceVersion = "" } = since.metadata ?? {};
    this.changes ??= this.api.changes<T>(this.collection, resourceVersion, `metadata.name=${name}`, this.closed.signal);
    this.coming ??= this.changes.next().then(
      (item) => (item.done ? "failed" : item.value),
      () => "failed",
    );
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), patienceMs)));
    const change = await Promise.race([this.coming, silence]);
    clearTimeout(timer);
    if (change) this.coming = undefined;
    return change;
  }
}

/** Waits by watch until a collection has no object. */
export async function untilEmpty(api: KubeApi, collection: string, signal: AbortSignal): Promise<void> {
  type Item = { metadata: { uid: string; resourceVersion: string } };
  const { items, metadata } = await api.get<Item & { items: Item[] | null }>(collection);
  const left = new Set(items?.map((item) => item.metadata.uid));
  if (left.size === 0) return;
  for await (const { object, isGone } of api.changes<Item>(collection, metadata.resourceVersion, undefined, signal)) {
    if (isGone) left.delete(object.metadata.uid);
    else left.add(object.metadata.uid);
    if (left.size === 0) return;
  }
}
