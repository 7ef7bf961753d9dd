import { EventEmitter, on } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { orAbort } from "../base/abort.js";
import { messageOf } from "../base/errors.js";
import { ApiError, TOO_MANY_REQUESTS } from "./api-error.js";
import type { Connection } from "./connection.js";

const PAUSE_MS = 1000;

export interface WatchRequest {
  collection: string;
  fieldSelector?: string;
  resourceVersion: string;
  /** For how long a server that cannot be reached is tried again. */
  patienceMs: number;
}

export interface Change<T> {
  object: T;
  /** It was removed, and this is its last state. */
  isGone: boolean;
}

interface WatchEvent {
  type: string;
  object: { metadata?: { resourceVersion?: string }; code?: number; message?: string };
}

/** The events of one request, up to its end. Returns the error that ended it, if one did. */
async function* eventsOf(
  connection: Connection,
  { collection, fieldSelector, resourceVersion }: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent | { type: "END"; error?: Error & { statusCode?: number } }> {
  const emitter = new EventEmitter();
  const events = on(emitter, "event", { signal });
  const started = connection.shared(() =>
    new connection.client.Watch(connection.config).watch(
      collection,
      { fieldSelector, resourceVersion, allowWatchBookmarks: true },
      (type, object: unknown) => emitter.emit("event", { type, object }),
      (error: unknown) => emitter.emit("event", { type: "END", error: error ?? undefined }),
    ),
  );
  try {
    await orAbort(started, signal);
    for await (const [event] of events) yield event as WatchEvent;
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    started.then((controller) => controller.abort()).catch(() => undefined);
  }
}

/**
 * Yields each change after a resource version. A watch that the server ends is resumed from the last one seen. When the
 * server has forgotten that, it fails: a new list would hide the states in between.
 */
export async function* watchObjects<T>(
  connection: Connection,
  request: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<Change<T>> {
  let { resourceVersion } = request;
  let failingSince: number | undefined;
  const failure = (cause: string, status?: number): Error =>
    new ApiError(`the watch on ${request.collection} failed: ${cause}`, status, cause);
  for (;;) {
    const began = Date.now();
    for await (const event of eventsOf(connection, { ...request, resourceVersion }, signal)) {
      if ("object" in event) {
        if (event.type === "ERROR") throw failure(event.object.message ?? "", event.object.code);
        resourceVersion = event.object.metadata?.resourceVersion ?? resourceVersion;
        failingSince = undefined;
        if (event.type !== "BOOKMARK") yield { object: event.object as T, isGone: event.type === "DELETED" };
        continue;
      }
      const { error } = event;
      const status = error?.statusCode;
      const isFinal = status !== undefined && status < 500 && status !== TOO_MANY_REQUESTS;
      // One that lasted had reached the server, however it ended.
      failingSince = error && Date.now() - began < request.patienceMs ? (failingSince ?? Date.now()) : undefined;
      if (isFinal || Date.now() - (failingSince ?? Infinity) > request.patienceMs)
        throw failure(messageOf(error), status);
      break;
    }
    await connection.shared(() => sleep(Math.max(0, began + PAUSE_MS - Date.now())));
    signal.throwIfAborted();
  }
}
