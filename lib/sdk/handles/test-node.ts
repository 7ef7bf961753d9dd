import type { ClusterAccess, NodeAccess } from "../../providers/kind/access.js";
import { Registry, type RegistrySource } from "../../providers/kind/registry.js";
import type { PlainObject } from "../../base/objects.js";
import type { KubeApi } from "../../kube/api.js";
import type { KubeletPeriods } from "../../kubelet/clocks.js";
import type { KubeletEndpoints, MetricsEndpoint } from "../../kubelet/endpoints.js";
import { listEvents } from "../../kube/events.js";
import type { KubeEvent, NodeCondition, NodeObject, Pod, StoredObject } from "../../kube/objects.js";
import { Scrape } from "../../kubelet/scrape.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Summary } from "../../kubelet/summary.js";
import type { KubernetesVersion } from "../../model/version.js";
import { assertArguments } from "../declare/arguments.js";
import { proxyPath, type Component } from "./component.js";
import { History } from "./history.js";
import { present } from "../checks/present.js";
import type { SpecScope } from "../declare/scope.js";
import { SignalPlot } from "./signal-plot.js";
import { TestKubelet } from "./test-kubelet.js";
import { TestPod } from "./test-pod.js";

/** What the node's own kernel says of the host. */
export interface HostFacts {
  /** The ids of the online CPUs. */
  cpus: number[];
  threadsPerCore: number;
  cgroup: 1 | 2;
}

/** What stays the same for all specs of a lane. */
export interface LaneNode {
  cluster: ClusterAccess;
  name: string;
  controlPlane: string;
  namespace: string;
  version: KubernetesVersion;
  host: HostFacts;
  registry?: RegistrySource;
}

/** How the kubelet was set up for one spec, and when by the node's clock. */
export interface Preparation {
  settings: KubeletSettings;
  periods: KubeletPeriods;
  since: string;
}

/** The worker that a spec runs on. No other spec uses it meanwhile. */
export class TestNode {
  readonly name: string;
  /** Where this node's pods are created. */
  readonly namespace: string;
  readonly version: KubernetesVersion;
  readonly host: HostFacts;
  /** True under --real-time, when the kubelet keeps its own clocks. */
  readonly realTime: boolean;
  readonly periods: KubeletPeriods;
  readonly api: KubeApi;
  readonly kubelet: TestKubelet;
  /** The kubelet of the control plane, which is never reconfigured. */
  readonly controlPlane: KubeletEndpoints;
  private readonly lane: LaneNode;
  private readonly access: NodeAccess;
  private readonly scope: SpecScope;

  constructor(lane: LaneNode, access: NodeAccess, scope: SpecScope, { settings, periods, since }: Preparation) {
    this.lane = lane;
    this.access = access;
    this.scope = scope;
    this.name = lane.name;
    this.namespace = lane.namespace;
    this.version = lane.version;
    this.host = lane.host;
    this.realTime = scope.pace.realTime;
    this.periods = periods;
    this.api = access.api;
    this.kubelet = new TestKubelet(access.control, scope, settings, since);
    this.controlPlane = lane.cluster.node(lane.controlPlane, access.api.signal).endpoints;
  }

  /** Creates a pod on this node and waits until its containers run. */
  async run(manifest: Pod): Promise<TestPod> {
    const pod = await this.submit(manifest);
    await pod.untilRunning();
    return pod;
  }

  /** Creates a pod on this node, and does not wait. With `nodeName: ""` it is left to the scheduler. */
  async submit(manifest: Pod): Promise<TestPod> {
    const bound = { ...manifest, spec: { nodeName: this.name, ...manifest.spec } };
    if (manifest.spec?.hostPID) this.scope.noticeCommand(JSON.stringify(manifest.spec));
    const pod = new TestPod(
      await this.api.create(`/api/v1/namespaces/${this.namespace}/pods`, bound),
      this.access.endpoints,
      this.scope,
    );
    this.scope.podUids.add(pod.uid);
    return pod;
  }

  /** Creates any other object, which is deleted after the spec. */
  async create<T extends StoredObject = StoredObject>(collection: string, manifest: object): Promise<T> {
    const created = await this.api.create<T>(collection, manifest);
    this.defer(() => this.api.delete(`${collection}/${created.metadata.name}`));
    return created;
  }

  /** Undoes something after the spec, however it ends. The last registered runs first. */
  defer(undo: () => unknown): void {
    assertArguments("node.defer()", "a function", undo);
    if (this.api.signal.aborted) throw new Error("node.defer() was called after the spec had ended");
    this.scope.undo.push(undo);
  }

  metrics(endpoint?: MetricsEndpoint): Promise<Scrape> {
    return this.access.endpoints.metrics(endpoint);
  }

  /** The metrics of any pod or Service, through the API server's proxy. */
  async scrape(component: Component): Promise<Scrape> {
    const path = proxyPath({ namespace: this.namespace, ...component });
    const text = await this.api.text(path);
    this.access.endpoints.lastAnswers.set(path, text);
    return new Scrape(path, text);
  }

  summary(options?: { onlyCpuAndMemory?: boolean }): Promise<Summary> {
    return this.access.endpoints.summary(options);
  }

  configz(): Promise<PlainObject> {
    return this.access.endpoints.configz();
  }

  object(): Promise<NodeObject> {
    return this.api.get(`/api/v1/nodes/${this.name}`);
  }

  /** Changes the Node by a JSON merge patch. Undo it with `defer`. */
  patch(patch: object): Promise<NodeObject> {
    return this.api.patch(`/api/v1/nodes/${this.name}`, patch);
  }

  async condition(type: string): Promise<NodeCondition> {
    const { status } = await this.object();
    return present(
      status?.conditions?.find((condition) => condition.type === type),
      `the node's ${type} condition`,
    );
  }

  /** Every state of the Node from now on. */
  async history(): Promise<History<NodeObject>> {
    return new History(this.api, "/api/v1/nodes", await this.object());
  }

  /** The Node's events, oldest first, including those from before this spec. */
  events(): Promise<KubeEvent[]> {
    return listEvents(this.api, "default", `involvedObject.kind=Node,involvedObject.name=${this.name}`);
  }

  /** Runs a script as root on the node and returns its output. It reads `args` as $1, $2 and so on. */
  sh(script: string, ...args: string[]): Promise<string> {
    assertArguments("node.sh()", "text", script, ...args);
    this.scope.noticeCommand(script, ...args);
    return this.access.container.sh(script, ...args);
  }

  readFile(path: string): Promise<string> {
    assertArguments("node.readFile()", "text", path);
    return this.access.container.readFile(path);
  }

  /** Writes a new file on the node, which is removed after the spec. */
  writeFile(path: string, content: string): Promise<void> {
    assertArguments("node.writeFile()", "text", path);
    this.scope.noticeCommand(content);
    this.defer(() => this.sh('rm -f "$1"', path));
    return this.access.container.writeFile(path, content);
  }

  /** Starts an empty registry, which this node uses as a mirror. The spec must declare `needs: { registry: true }`. */
  async startRegistry(): Promise<Registry> {
    if (!this.lane.registry) throw new Error("startRegistry() requires `needs: { registry: true }` in useNode()");
    const registry = await Registry.start(this.lane.registry, this.lane.cluster.address.name, this.scope.signal);
    this.defer(() => registry.stop());
    await this.writeFile(registry.mirrorFile.path, registry.mirrorFile.content);
    return registry;
  }

  /** Adds a remark or a figure to the report. */
  note(text: string): void {
    assertArguments("node.note()", "text", text);
    this.scope.notes.push(text);
  }

  /** Adds a plot of a signal against its threshold to the report. */
  plot(title: string, unit: "bytes" | "count", threshold: number): SignalPlot {
    assertArguments("node.plot()", "text", title);
    assertArguments("node.plot()", '"bytes" or "count"', unit);
    assertArguments("node.plot()", "a finite number", threshold);
    return new SignalPlot(this.scope, { kind: "signal", title, unit, threshold, points: [], moments: [] });
  }
}
