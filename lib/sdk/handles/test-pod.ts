import { AssertionError, expect } from "chai";
import { HostError, KubeletError } from "../../base/errors.js";
import type { ExecResult } from "../../base/exec.js";
import type { KubeApi } from "../../kube/api.js";
import type { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { listEvents } from "../../kube/events.js";
import type { ContainerStatus, KubeEvent, Pod } from "../../kube/objects.js";
import type { ContainerStats, PodStats } from "../../kubelet/summary.js";
import { parseCpuSet } from "../../parse/cpuset.js";
import { History } from "./history.js";
import { present } from "../checks/present.js";
import type { SpecScope } from "../declare/scope.js";
import { eventually } from "../waits/waits.js";

/** The kubelet promises no time for a start, and with every lane busy on one core it takes up to a minute. */
const START_SECONDS = 120;

function describeStatus({ status = {} }: Pod): string {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const states = containers.map(({ name, state = {} }) => {
    const { reason, message } = state.waiting ?? state.terminated ?? { reason: "Running", message: undefined };
    return `${name}: ${[reason, message].filter(Boolean).join(" ")}`;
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
  private readonly created: Pod;
  private readonly firstContainer: string;
  private readonly api: KubeApi;
  private readonly endpoints: KubeletEndpoints;
  private readonly scope: SpecScope;

  constructor(created: Pod, endpoints: KubeletEndpoints, scope: SpecScope) {
    this.created = created;
    this.name = created.metadata?.name ?? "";
    this.namespace = created.metadata?.namespace ?? "";
    this.uid = created.metadata?.uid ?? "";
    this.path = `/api/v1/namespaces/${this.namespace}/pods/${this.name}`;
    this.firstContainer = created.spec?.containers[0]?.name ?? "";
    this.api = endpoints.api;
    this.endpoints = endpoints;
    this.scope = scope;
  }

  object(): Promise<Pod> {
    return this.api.get(this.path);
  }

  async status(): Promise<NonNullable<Pod["status"]>> {
    return (await this.object()).status ?? {};
  }

  async containerStatus(container: string = this.firstContainer): Promise<ContainerStatus> {
    const { initContainerStatuses = [], containerStatuses = [] } = await this.status();
    const status = [...initContainerStatuses, ...containerStatuses].find(({ name }) => name === container);
    return present(status, `the status of ${this.name}/${container}`);
  }

  /** Every state of the pod since its creation. */
  history(): History<Pod> {
    return new History(this.api, `/api/v1/namespaces/${this.namespace}/pods`, this.created);
  }

  /** Its events, in the order in which the kubelet first recorded them. */
  async events(): Promise<KubeEvent[]> {
    return listEvents(this.api, this.namespace, `involvedObject.uid=${this.uid}`);
  }

  /** Waits until every container runs, ready or not. */
  untilRunning(): Promise<Pod> {
    return this.until("runs", ({ status }) => status?.containerStatuses?.every(({ state }) => state?.running) ?? false);
  }

  /** Waits for a phase, and fails at once when the pod ends in another. */
  untilPhase(phase: "Running" | "Succeeded" | "Failed", options?: { within?: number }): Promise<Pod> {
    return this.until(`is ${phase}`, ({ status }) => status?.phase === phase, options);
  }

  /** Asks for deletion, by default with the pod's own grace period. */
  delete(gracePeriodSeconds?: number): Promise<void> {
    return this.api.delete(this.path, gracePeriodSeconds);
  }

  untilGone(): Promise<void> {
    return eventually(`pod ${this.name} is gone`, async () => {
      const pod = await this.api.find<Pod>(this.path);
      expect(pod && describeStatus(pod), "its status").to.equal(undefined);
    });
  }

  logs(container: string = this.firstContainer): Promise<string> {
    return this.api.text(`${this.path}/log?container=${container}`);
  }

  exec(command: string[], container: string = this.firstContainer): Promise<ExecResult> {
    if (this.created.spec?.hostPID) this.scope.noticeCommand(...command);
    return this.api.exec({ namespace: this.namespace, pod: this.name, container }, command);
  }

  /** Runs a script in a container and returns its output. Any failing command is an error. */
  async sh(script: string, container?: string): Promise<string> {
    const { exitCode, stdout, stderr } = await this.exec(["sh", "-ec", script], container);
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
    const { pods } = await this.endpoints.summary();
    return present(
      pods.find(({ podRef }) => podRef.uid === this.uid),
      `the Summary's entry for ${this.name}`,
    );
  }

  async containerStats(container: string = this.firstContainer): Promise<ContainerStats> {
    const stats = (await this.stats()).containers?.find(({ name }) => name === container);
    return present(stats, `the Summary's entry for ${this.name}/${container}`);
  }

  private until(what: string, reached: (pod: Pod) => boolean, options?: { within?: number }): Promise<Pod> {
    const check = async (): Promise<Pod> => {
      const pod = await this.object();
      if (reached(pod)) return pod;
      const ended = pod.status?.phase === "Failed" || pod.status?.phase === "Succeeded";
      if (ended) throw new KubeletError(`expected that pod ${this.name} ${what}, but it ended: ${describeStatus(pod)}`);
      throw new AssertionError(describeStatus(pod));
    };
    return eventually(`pod ${this.name} ${what}`, check, { within: options?.within ?? START_SECONDS });
  }
}
