// nodeproof cannot read an existing node's journal. It learns how the kubelet fares from the Node and from its endpoints.
import { setTimeout as sleep } from "node:timers/promises";
import { sharedController, withDeadline } from "../../base/abort.js";
import { HostError, KubeletError, messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { poll } from "../../base/poll.js";
import { ApiError, FORBIDDEN, ignoring, isTransient, isUnauthorized } from "../../kube/api-error.js";
import type { KubeApi } from "../../kube/api.js";
import { SignInError } from "../../kube/credential.js";
import type { NodeObject } from "../../kube/objects.js";
import { checkOfCrash } from "../../kubelet/crashes.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { isAnotherProcess, startTimeOf } from "../../kubelet/start-time.js";
import type { FailedCheck } from "../../model/results.js";

/** systemd starts a kubelet again after 10 s, and an API server is away for about as long during an upgrade. */
const SILENCE_SECONDS = 45;
const LOOK_SECONDS = 10;
const PAUSE_SECONDS = 3;

/** Each is undefined where the user's role or the kubelet does not let it be read. */
export interface Sighting {
  startedAt: number | undefined;
  bootId: string | undefined;
}

/** A kubelet's process has ended, and nodeproof had not asked for that. */
class KubeletRestart extends KubeletError {
  override readonly name = "KubeletError";
  readonly checks: FailedCheck[] = [checkOfCrash({ of: "the kubelet", trace: "it started again" })];

  constructor(node: string, starts: number[]) {
    const times = starts.map((seconds) => new Date(seconds * 1000).toISOString().replace(/\.\d+/, "")).join(", ");
    super(
      `the kubelet on ${node} crashed or was restarted: by its process_start_time_seconds it started again at ${times}`,
      "`journalctl --unit kubelet` on the node tells why.",
    );
  }
}

async function look(api: KubeApi, name: string): Promise<Sighting> {
  const startedAt = await startTimeOf(new KubeletEndpoints(api, name)).catch((error: unknown) => {
    api.signal.throwIfAborted();
    if (isTransient(error) || isUnauthorized(error)) throw error;
    return undefined;
  });
  const node = await api.get<NodeObject>(`/api/v1/nodes/${name}`).catch(ignoring(FORBIDDEN));
  const ready = node?.status?.conditions?.find(({ type }) => type === "Ready");
  if (node && ready?.status !== "True") throw new HostError(`it is no longer Ready: ${ready?.message}`);
  return { startedAt, bootId: node?.status?.nodeInfo?.bootID };
}

/** Waits until the node is Ready and its kubelet answers. */
export async function sight(api: KubeApi, name: string): Promise<Sighting> {
  const silence = (seconds: number): Error => new ApiError(`its kubelet gave no answer within ${seconds} s`);
  const attempt = (): Promise<Sighting> =>
    withDeadline({ patience: LOOK_SECONDS, error: silence, signal: api.signal }, (signal) =>
      look(api.until(signal), name),
    );
  // An authenticator that is down answers 401 too, so that is asked a second time.
  let refusals = 0;
  const isPending = (error: Error): boolean => !isUnauthorized(error) || ++refusals < 2;
  try {
    return await poll(attempt, { patience: SILENCE_SECONDS, intervalMs: 2000, signal: api.signal, isPending });
  } catch (error) {
    api.signal.throwIfAborted();
    if (error instanceof SignInError) throw error;
    if (isUnauthorized(error)) throw new SignInError("the cluster no longer accepts the credentials", "Sign in again.");
    throw new HostError(`the node ${name} was lost for ${pace.seconds(SILENCE_SECONDS)} s: ${messageOf(error)}`);
  }
}

/** What has befallen a node between two sightings, if anything has. */
export function upsetBetween(name: string, before: Sighting, after: Sighting): Error | undefined {
  if (before.bootId && after.bootId && before.bootId !== after.bootId)
    return new HostError(`the node ${name} was rebooted`);
  return isAnotherProcess(before.startedAt, after.startedAt) ? new KubeletRestart(name, [after.startedAt!]) : undefined;
}

/** Watches a node for as long as it is tested, also between its specs. */
export class NodeWatch {
  private readonly api: KubeApi;
  private readonly name: string;
  private readonly lost: AbortController;
  private readonly stopped: AbortController = sharedController();
  private readonly restarts: number[] = [];
  private readonly watching: Promise<void>;
  private last: Sighting;

  private constructor(api: KubeApi, name: string, first: Sighting, lost: AbortController) {
    this.lost = lost;
    this.api = api;
    this.name = name;
    this.last = first;
    this.watching = this.watch();
  }

  /** `lost` is aborted when the node is dead or was rebooted, or the credentials are refused. */
  static async start(api: KubeApi, name: string, lost: AbortController): Promise<NodeWatch> {
    return new NodeWatch(api, name, await sight(api, name), lost);
  }

  get seesRestarts(): boolean {
    return this.last.startedAt !== undefined;
  }

  /** Takes a last look, and throws if the kubelet was restarted or the node was lost. */
  async stop(): Promise<void> {
    this.stopped.abort();
    await this.watching;
    if (this.restarts.length > 0) throw new KubeletRestart(this.name, this.restarts);
    this.lost.signal.throwIfAborted();
  }

  private async watch(): Promise<void> {
    const { signal } = this.stopped;
    try {
      for (let isLast = false; !isLast;) {
        await sleep(PAUSE_SECONDS * 1000 * pace.slowdown, undefined, { signal }).catch(() => undefined);
        isLast = signal.aborted;
        const seen = await sight(this.api, this.name);
        const upset = upsetBetween(this.name, this.last, seen);
        if (upset instanceof KubeletRestart) this.restarts.push(seen.startedAt!);
        else if (upset) throw upset;
        this.last = { startedAt: seen.startedAt ?? this.last.startedAt, bootId: seen.bootId ?? this.last.bootId };
      }
    } catch (error) {
      if (!this.api.signal.aborted) this.lost.abort(error);
    }
  }
}
