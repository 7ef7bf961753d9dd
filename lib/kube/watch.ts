import type { IncomingMessage } from "node:http";
import { stringify } from "node:querystring";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { orAbort } from "../base/abort.js";
import { messageOf } from "../base/errors.js";
import { ApiError, isTransient } from "./api-error.js";
import type { Connection } from "./connection.js";

const PAUSE_MS = 1000;
const KEEP_ALIVE_MS = 30_000;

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

/** The events of one request, up to its end. The client's own watch drops a refusal's Status, and never signs in again. */
async function* eventsOf(
  connection: Connection,
  { collection, fieldSelector, resourceVersion }: WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent | { type: "END"; error?: unknown }> {
  const query = stringify({
    watch: true,
    allowWatchBookmarks: true,
    resourceVersion,
    ...(fieldSelector && { fieldSelector }),
  });
  const path = `${collection}${collection.includes("?") ? "&" : "?"}${query}`;
  let response: IncomingMessage | undefined;
  try {
    await connection.turn(signal);
    response = await orAbort(connection.send({ method: "GET", path }, signal), signal);
    // A connection that a balancer has dropped without a word would otherwise look like a quiet watch.
    response.socket.setKeepAlive(true, KEEP_ALIVE_MS);
    if (response.statusCode !== 200)
      throw ApiError.ofAnswer(`GET ${collection}`, response.statusCode ?? 0, await text(response));
    for await (const line of createInterface({ input: response })) if (line) yield JSON.parse(line) as WatchEvent;
    yield { type: "END" };
  } catch (error) {
    signal.throwIfAborted();
    yield { type: "END", error };
  } finally {
    response?.on("error", () => undefined).destroy();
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
      if (error instanceof ApiError && !isTransient(error)) throw error;
      // One that lasted had reached the server, however it ended.
      failingSince = error && Date.now() - began < request.patienceMs ? (failingSince ?? Date.now()) : undefined;
      if (Date.now() - (failingSince ?? Infinity) > request.patienceMs) throw failure(messageOf(error));
      break;
    }
    await connection.shared(() => sleep(Math.max(0, began + PAUSE_MS - Date.now())));
    signal.throwIfAborted();
  }
}
