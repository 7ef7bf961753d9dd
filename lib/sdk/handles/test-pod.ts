import { AssertionError, expect } from "chai";
import { HostError } from "../../base/errors.js";
import type { ExecResult } from "../../base/exec.js";
import { withQuery, type KubeApi, type PatchType } from "../../kube/api.js";
import type { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { listEvents } from "../../kube/events.js";
import { Follower } from "../../kube/follower.js";
import type { ContainerStatus, KubeEvent, Pod } from "../../kube/objects.js";
import type { ContainerStats, PodStats } from "../../kubelet/summary.js";
import { parseCpuSet } from "../../parse/cpuset.js";
import type { Grant } from "../declare/grant.js";
import { PodEnded } from "../declare/failures.js";
import type { Resources } from "../workloads/pods.js";
import type { TestKubelet } from "./test-kubelet.js";
import type { KubernetesVersion } from "../../model/version.js";
import { PodHistory } from "./pod-history.js";
import { poll } from "../../base/poll.js";
import { isFinal, isTrue, statusIn } from "../../kube/statuses.js";
import { PodJournal } from "../journal/pod-journal.js";
import { JOURNAL_VOLUME } from "../journal/script.js";
import { OTHER_CONTAINERS } from "../premises/pod-premises.js";
import { resync } from "./resync.js";
import { present } from "../checks/present.js";
import type { SpecScope } from "../declare/scope.js";
import { eventually, eventuallyOf, type Patience } from "../waits/waits.js";

/** The options of the API's log request. */
export interface LogOptions {
  /** The log of the container's last run before this one. */
  previous?: boolean;
  timestamps?: boolean;
  tailLines?: number;
  limitBytes?: number;
  sinceSeconds?: number;
  sinceTime?: string;
}

/** What a pod has of its spec and its node. */
export interface PodContext {
  grant: Grant;
  scope: SpecScope;
  kubelet: TestKubelet;
  version: KubernetesVersion;
}

function describeStatus({ status = {} }: Pod): string {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const states = containers.map(({ name, state = {}, restartCount }) => {
    const { reason, message } = state.waiting ?? state.terminated ?? { reason: "Running", message: undefined };
    const restarts = restartCount > 0 && `(${restartCount} restarts)`;
    return `${name}: ${[reason, message, restarts].filter(Boolean).join(" ")}`;
  });
  return [status.phase, status.reason, status.message, ...states].filter(Boolean).join("; ");
}

/** A pod that a spec created. Where a container's name is optional, it is the first. */
export class TestPod {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  /** Its path in the API. */
  readonly path: string;
  /** The first container that the spec gave it, before which admission may have put others. */
  readonly firstContainer: string;
  private readonly ownContainers: string[];
  private readonly collection: string;
  private readonly created: Pod;
  private readonly api: KubeApi;
  private readonly endpoints: KubeletEndpoints;
  private readonly scope: SpecScope;
  private readonly context: PodContext;
  private watched: PodHistory | undefined;
  private readonly ownJournal: PodJournal | undefined;

  constructor(created: Pod, context: PodContext, sent: Pod = created) {
    const { endpoints } = context.grant.node;
    this.context = context;
    this.created = created;
    this.name = created.metadata?.name ?? "";
    this.namespace = created.metadata?.namespace ?? "";
    this.uid = created.metadata?.uid ?? "";
    this.collection = `/api/v1/namespaces/${this.namespace}/pods`;
    this.path = `${this.collection}/${this.name}`;
    this.ownContainers = sent.spec?.containers.map(({ name }) => name) ?? [];
    this.firstContainer = this.ownContainers[0] ?? "";
    this.api = endpoints.api;
    this.endpoints = endpoints;
    this.scope = context.scope;
    if (!created.spec?.volumes?.some(({ name }) => name === JOURNAL_VOLUME)) return;
    this.ownJournal = new PodJournal(this, (what) => context.grant.shell(what));
    // The journal finds its containers by the history, which should not be behind when that is first asked.
    this.history();
  }

  /** What the containers of a `journaledPod` did: their starts, signals, exits, hooks and probes. */
  get journal(): PodJournal {
    if (this.ownJournal) return this.ownJournal;
    throw new TypeError(
      `pod ${this.name} has no journal: make it with journaledPod(), and its containers with journaled()`,
    );
  }

  object(): Promise<Pod> {
    return this.api.get(this.path);
  }

  async status(): Promise<NonNullable<Pod["status"]>> {
    return this.scope.premises.statusOf(await this.object());
  }

  async containerStatus(container: string = this.firstContainer): Promise<ContainerStatus> {
    return present(statusIn(await this.object(), container), `the status of ${this.name}/${container}`);
  }

  /** Every state of the pod since its creation. */
  history(): PodHistory {
    return (this.watched ??= new PodHistory(this.api, this.collection, this.created));
  }

  /** Its events, in the order in which the kubelet first recorded them. */
  async events(): Promise<KubeEvent[]> {
    return listEvents(this.api, this.namespace, `involvedObject.uid=${this.uid}`);
  }

  /** Waits by watch for a state, and fails at once when the pod ends in another: `pod.until("has an IP", hasIp)`. */
  async until(what: string, reached: (pod: Pod) => boolean, options?: Patience): Promise<Pod> {
    const check = (pod: Pod): Pod => {
      if (reached(pod)) return pod;
      if (isFinal(pod))
        throw new PodEnded(`expected that pod ${this.name} ${what}, but it ended: ${describeStatus(pod)}`);
      throw new AssertionError(describeStatus(pod));
    };
    const follower = new Follower(this.api, this.collection, () => this.object());
    const pod = await eventuallyOf(`pod ${this.name} ${what}`, follower, check, options);
    await this.letHistoryReach(pod);
    return pod;
  }

  /** Waits until every container runs, ready or not. */
  untilRunning(): Promise<Pod> {
    return this.until("runs", (pod) => this.ownContainers.every((name) => statusIn(pod, name)?.state?.running));
  }

  /** Waits for a phase, and fails at once when the pod ends in another. */
  async untilPhase(phase: "Running" | "Succeeded" | "Failed", options?: Patience): Promise<Pod> {
    if (phase !== "Running") this.scope.premises.relyOn(this.uid, ["containers"]);
    return await this.until(`is ${phase}`, ({ status }) => status?.phase === phase, options);
  }

  /** Waits until the pod's Ready condition is true, or with `false` until it is not. */
  untilReady(ready = true, options?: Patience): Promise<Pod> {
    return this.until(ready ? "is ready" : "is not ready", (pod) => isTrue(pod, "Ready") === ready, options);
  }

  /** Waits until a container runs after exactly this many restarts, and returns its status. */
  untilContainerRunning(
    container: string = this.firstContainer,
    restarts = 0,
    options?: Patience,
  ): Promise<ContainerStatus> {
    return this.untilContainer(container, `after ${restarts} restarts`, (count) => count === restarts, options);
  }

  /** Waits until a container has restarted at least once and runs, and returns its status. */
  untilRestarted(container: string = this.firstContainer, options?: Patience): Promise<ContainerStatus> {
    return this.untilContainer(container, "again", (count) => count > 0, options);
  }

  /** Waits for an event with this reason, and with a message that matches if a pattern is given. */
  untilEvent(reason: string, message = /^/, options?: Patience): Promise<KubeEvent> {
    const find = async (): Promise<KubeEvent> => {
      const events = await this.events();
      const found = events.find((event) => event.reason === reason && message.test(event.message ?? ""));
      const seen = events.map((event) => (event.reason === reason ? `${reason}: ${event.message}` : event.reason));
      return present(found, `among [${seen.join("; ")}] it`);
    };
    return eventually(`pod ${this.name} has a ${reason} event`, find, options);
  }

  /** Asks for deletion, by default with the pod's own grace period. */
  delete(gracePeriodSeconds?: number): Promise<void> {
    return this.api.delete(this.path, gracePeriodSeconds);
  }

  untilGone(): Promise<void> {
    const follower = new Follower(this.api, this.collection, () => this.api.find<Pod>(this.path));
    return eventuallyOf(`pod ${this.name} is gone`, follower, (pod) => {
      expect(pod && describeStatus(pod), "its status").to.equal(undefined);
    });
  }

  /** Changes the pod, by default with a JSON merge patch. */
  patch(body: object, { type, subresource }: { type?: PatchType; subresource?: string } = {}): Promise<Pod> {
    return this.api.patch(subresource ? `${this.path}/${subresource}` : this.path, body, type);
  }

  /**
   * Makes the kubelet sync the pod now, which also refreshes its volumes. Where the status has `observedGeneration`, this
   * waits until a whole sync is over; elsewhere, until the kubelet has the change that begins one. No sync begins while
   * the last one waits for a volume, a pull or a hook. It does nothing to a pod that has ended or is being deleted.
   */
  resync(): Promise<void> {
    return resync(this, this.endpoints);
  }

  /** Asks for other resources for a container, in place. It does not wait for the kubelet. */
  async resize(container: string, resources: { requests?: Resources; limits?: Resources }): Promise<Pod> {
    // A resize may not change the pod's class.
    this.scope.premises.relyOn(this.uid, ["resources", ...OTHER_CONTAINERS]);
    const isInit = this.created.spec?.initContainers?.some(({ name }) => name === container);
    const spec = { [isInit ? "initContainers" : "containers"]: [{ name: container, resources }] };
    const subresource = this.context.version.is(">=1.32") ? "resize" : undefined;
    return await this.patch({ spec }, { type: "strategic", subresource });
  }

  /** Kills the pod's sandbox and containers while the kubelet is stopped, as a reboot does, and starts the kubelet again. */
  async loseSandbox(): Promise<void> {
    const { grant, kubelet } = this.context;
    const node = grant.ownNode("pod.loseSandbox()");
    await kubelet.stop();
    await eventually(`the tasks of ${this.name} are gone`, async () =>
      expect(await node.loseSandbox(this.uid), "those that are left").to.deep.equal([]),
    );
    await kubelet.start();
  }

  logs(container: string = this.firstContainer, options: LogOptions = {}): Promise<string> {
    return this.api.text(withQuery(`${this.path}/log`, { container, ...options }));
  }

  /** The lines of a container's log as they come, until it ends. Leaving the loop ends the request. */
  followLogs(container: string = this.firstContainer, options: LogOptions = {}): AsyncGenerator<string> {
    return this.api.lines(withQuery(`${this.path}/log`, { container, ...options, follow: true }));
  }

  exec(command: string[], container: string = this.firstContainer): Promise<ExecResult> {
    return this.api.exec({ namespace: this.namespace, pod: this.name, container }, command);
  }

  /** Runs a script in a container and returns its output. It reads `args` as $1, $2 and so on. Any failing command is an error. */
  async sh(script: string, container?: string, ...args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.exec(["sh", "-ec", script, "sh", ...args], container);
    if (exitCode !== 0) throw new HostError(`\`${script}\` in ${this.name} exited with ${exitCode}: ${stderr.trim()}`);
    return stdout.trimEnd();
  }

  /** The CPUs that a container's first process may run on, as it sees them itself. */
  async cpus(container: string = this.firstContainer): Promise<number[]> {
    const cpus = parseCpuSet(await this.sh("awk '/^Cpus_allowed_list/ { print $2 }' /proc/1/status", container));
    const { plots } = this.scope;
    const plot = plots.find((each) => each.kind === "cpus") ?? {
      kind: "cpus",
      title: "CPUs of each container",
      readings: [],
    };
    if (!plots.includes(plot)) plots.push(plot);
    plot.readings.push({ at: this.scope.elapsedSeconds(), container: `${this.name}/${container}`, cpus });
    return cpus;
  }

  /** Its entry in the Summary API, which is asserted to be there. */
  async stats(): Promise<PodStats> {
    this.scope.premises.relyOn(this.uid, [...OTHER_CONTAINERS, "volumes"]);
    return await this.summaryEntry();
  }

  async containerStats(container: string = this.firstContainer): Promise<ContainerStats> {
    const stats = (await this.summaryEntry()).containers?.find(({ name }) => name === container);
    return present(stats, `the Summary's entry for ${this.name}/${container}`);
  }

  private async summaryEntry(): Promise<PodStats> {
    const { pods } = await this.endpoints.summary();
    return present(
      pods.find(({ podRef }) => podRef.uid === this.uid),
      `the Summary's entry for ${this.name}`,
    );
  }

  private async untilContainer(
    name: string,
    when: string,
    restarts: (count: number) => boolean,
    options?: Patience,
  ): Promise<ContainerStatus> {
    const runs = (pod: Pod): boolean => {
      const status = statusIn(pod, name);
      return status?.state?.running !== undefined && restarts(status.restartCount);
    };
    return present(statusIn(await this.until(`runs ${name} ${when}`, runs, options), name), name);
  }

  /** The history has a watch of its own, and a spec may look there next for what it has just waited for. */
  private async letHistoryReach({ metadata }: Pod): Promise<void> {
    const { watched, api } = this;
    if (!watched) return;
    const hasIt = (): unknown =>
      present(
        watched.states().find((state) => state.metadata?.resourceVersion === metadata?.resourceVersion),
        "the state",
      );
    const isPending = (error: Error): boolean => error instanceof AssertionError;
    await poll(hasIt, { patience: 30, intervalMs: 20, signal: api.signal, isPending }).catch((error: Error) => {
      throw isPending(error) ? new HostError(`the API server's watch of pod ${this.name} has fallen behind`) : error;
    });
  }
}
