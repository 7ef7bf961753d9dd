import type { KubeApi } from "../../kube/api.js";
import { noteRequest } from "../waits/readings.js";
import { present } from "../checks/present.js";

type Versioned = { metadata?: { name?: string; resourceVersion?: string } };

/** Every state of one API object since a moment, by watch, so that none is missed between two polls. */
export class History<T extends Versioned> {
  private readonly seen: T[];
  private readonly path: string;
  private failure: Error | undefined;

  constructor(api: KubeApi, collection: string, first: T, since = first.metadata?.resourceVersion ?? "") {
    this.seen = [first];
    this.path = `${collection}/${first.metadata?.name}`;
    const follow = async (): Promise<void> => {
      for await (const state of api.watch<T>(collection, first.metadata?.name ?? "", since)) this.seen.push(state);
    };
    follow().catch((error: Error) => (this.failure = error));
  }

  /** Begins at a list's version: the server may have forgotten that of an object that has not changed for a while. */
  static async fromNow<T extends Versioned>(api: KubeApi, collection: string, name: string): Promise<History<T>> {
    const { items, metadata } = await api.get<Versioned & { items: T[] | null }>(
      `${collection}?fieldSelector=metadata.name%3D${name}`,
    );
    return new History(api, collection, present(items?.[0], name), metadata?.resourceVersion);
  }

  /** The states so far, oldest first. Throws if the watch broke, since a history with a gap proves nothing. */
  states(): T[] {
    if (this.failure) throw this.failure;
    noteRequest(this.path);
    return [...this.seen];
  }
}
