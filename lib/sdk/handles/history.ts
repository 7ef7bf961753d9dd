import type { KubeApi } from "../../kube/api.js";

/** Every state of one API object since a moment, by watch, so that none is missed between two polls. */
export class History<T extends { metadata?: { name?: string; resourceVersion?: string } }> {
  private readonly seen: T[];
  private failure: Error | undefined;

  constructor(api: KubeApi, collection: string, first: T) {
    this.seen = [first];
    const follow = async (): Promise<void> => {
      const { name = "", resourceVersion = "" } = first.metadata ?? {};
      for await (const state of api.watch<T>(collection, name, resourceVersion)) this.seen.push(state);
    };
    follow().catch((error: Error) => (this.failure = error));
  }

  /** The states so far, oldest first. Throws if the watch broke, since a history with a gap proves nothing. */
  states(): T[] {
    if (this.failure) throw this.failure;
    return [...this.seen];
  }
}
