import { withDeadline } from "../../base/abort.js";
import type { Preparation } from "../../sdk/handles/preparation.js";
import { HostError, messageOf } from "../../base/errors.js";
import type { PlainObject } from "../../base/objects.js";
import { poll } from "../../base/poll.js";
import { FORBIDDEN, ignoring, isKubeletDenial, isRefusedForGood } from "../../kube/api-error.js";
import { untilEmpty } from "../../kube/follower.js";
import type { Pod } from "../../kube/objects.js";
import { periodsOf, type KubeletPeriods } from "../../kubelet/clocks.js";
import type { NodeShell } from "../../kubelet/node-shell.js";
import { removeScratchFolders } from "../../kubelet/scratch-folders.js";
import { KubeletService } from "../../kubelet/service.js";
import { sight, upsetBetween, type Sighting } from "../../providers/existing/node-watch.js";
import { isOwn, type ClusterAccess, type NodeAccess } from "../../providers/provider.js";
import { isFailure, isTransportError } from "../../sdk/declare/failures.js";
import type { SpecScope } from "../../sdk/declare/scope.js";
import type { NodeUse } from "./node-use.js";
import type { Job, LaneSetup } from "./protocol.js";

const PATIENCE_SECONDS = 45;

/** A node that runs other specs too, and perhaps other people's pods. Each spec gets a namespace, and nothing else changes. */
export class SharedNode implements NodeUse {
  readonly restartedAt = undefined;
  /** Undefined where it may not be read. */
  configz: PlainObject | undefined;
  private readonly cluster: ClusterAccess;
  private readonly node: NodeAccess;
  private readonly setup: LaneSetup;
  private periods: KubeletPeriods | undefined;
  private namespace: string | undefined;
  private checkedIn: Sighting | undefined;

  constructor(cluster: ClusterAccess, node: NodeAccess, setup: LaneSetup) {
    this.cluster = cluster;
    this.node = node;
    this.setup = setup;
  }

  async checkIn(): Promise<string> {
    if (isOwn(this.node)) return this.node.control.service.now();
    this.checkedIn = await sight(this.node.api, this.node.name);
    return String(Date.now() / 1000);
  }

  async prepare({ ticket, access, settings }: Job, checkedIn: string): Promise<Preparation> {
    const { api, endpoints, shell } = this.node;
    if (!this.periods) this.configz = await endpoints.patientConfigz(PATIENCE_SECONDS).catch(ignoring(FORBIDDEN));
    this.periods ??= periodsOf(this.configz ?? {}, settings.flags ?? []);
    const namespace = `${this.setup.namespacePrefix}-${ticket}`;
    const facts = await this.cluster.openNamespace(api, namespace, access);
    this.namespace = namespace;
    const since = (shell && access === "host" && (await this.timeBy(shell))) || checkedIn;
    return { ...facts, namespace, settings, periods: this.periods, since };
  }

  async cleanUp(scope: SpecScope | undefined): Promise<void> {
    const { namespace } = this;
    const { api, shell } = this.node;
    if (namespace === undefined) return;
    this.namespace = undefined;
    await this.removePods(`/api/v1/namespaces/${namespace}/pods`).catch(ignoring(FORBIDDEN));
    if (shell && scope?.hasScratch) await removeScratchFolders(shell, namespace).catch(this.unlessOwn);
    await this.cluster.closeNamespace(api, namespace);
  }

  /** Of an existing node: whether its kubelet has started again since the check-in. It throws if the node is lost. */
  async upset(): Promise<Error | undefined> {
    const { api, name } = this.node;
    return this.checkedIn && upsetBetween(name, this.checkedIn, await sight(api, name));
  }

  /** What a spec saw on an existing node may be a symptom: of a restart, a lost node, or a kubelet that shuts the API server out. */
  async rootCause(error: unknown): Promise<unknown> {
    const mayBeSymptom = isFailure(error) || (isTransportError(error) && !isRefusedForGood(error));
    const upset = await this.upset().catch((lost: Error) => (mayBeSymptom ? lost : undefined));
    const cause = upset ?? (mayBeSymptom && !isFailure(error) ? await this.denial() : undefined);
    return cause ? Object.assign(cause, { message: `${cause.message}\nThen: ${messageOf(error)}` }) : error;
  }

  distrustKubelet(): void {
    // It is not this lane's to restart.
  }

  /** A privileged pod that has gone costs only the specs that call for it. It removes its folders as it ends. */
  private readonly unlessOwn = (error: unknown): undefined => {
    if (isOwn(this.node)) throw error;
  };

  /** The journal goes by the node's clock. A busybox may print it with no fraction, and text in its place. */
  private async timeBy(shell: NodeShell): Promise<string | undefined> {
    const now = await new KubeletService(shell).now().catch(this.unlessOwn);
    return /^\d+(\.\d+)?/.exec(now ?? "")?.[0];
  }

  /** The API server tells of a refused exec only in words. */
  private denial(): Promise<Error | undefined> {
    return this.node.endpoints.peek("/healthz").then(
      () => undefined,
      (error: Error) => (isKubeletDenial(error) ? error : undefined),
    );
  }

  /** Waiting for the kubelet to confirm each removal bounds the pods that are on the node at once. */
  private async removePods(collection: string): Promise<void> {
    const { api } = this.node;
    const assertNone = async (): Promise<void> => {
      if ((await api.list<Pod>(collection)).length > 0) throw new HostError("pods are left");
    };
    await api.delete(collection, 1);
    const deadline = { patience: PATIENCE_SECONDS, error: () => new HostError("pods are left"), signal: api.signal };
    await withDeadline(deadline, (signal) =>
      // A user may have no right to watch.
      untilEmpty(api, collection, signal).catch(() =>
        poll(assertNone, {
          patience: Infinity,
          intervalMs: 1000,
          signal,
          isPending: (error) => !isRefusedForGood(error),
        }),
      ),
    ).catch(() => api.delete(collection, 0));
  }
}
