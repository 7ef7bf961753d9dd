import type { Duplex } from "node:stream";
import type { ApiConstructor, ApiType, KubeConfig } from "@kubernetes/client-node";
import type { PlainObject } from "../../base/objects.js";
import type { Preparation } from "./preparation.js";
import type { KubeApi } from "../../kube/api.js";
import { createPod } from "../../kube/create-pod.js";
import { listEvents } from "../../kube/events.js";
import type { KubeEvent, NodeCondition, NodeObject, Pod, StoredObject } from "../../kube/objects.js";
import type { KubeletPeriods } from "../../kubelet/clocks.js";
import type { KubeletEndpoints, MetricsEndpoint } from "../../kubelet/endpoints.js";
import { deleteNode, rememberNode } from "../../kubelet/node-object.js";
import { makeScratchFolder } from "../../kubelet/scratch-folders.js";
import { Scrape } from "../../kubelet/scrape.js";
import type { KubeletSettings } from "../../kubelet/settings.js";
import type { Summary } from "../../kubelet/summary.js";
import { measureSchema, type Measure } from "../../model/cost.js";
import type { KubernetesVersion } from "../../model/version.js";
import type { Workload } from "../../model/workload.js";
import type { HostFacts } from "../../providers/host-facts.js";
import { isOwn } from "../../providers/provider.js";
import type { Registry, RegistryOptions } from "../../providers/registry.js";
import { present } from "../checks/present.js";
import { assertArguments } from "../declare/arguments.js";
import { UnmetPremise } from "../declare/failures.js";
import type { Grant } from "../declare/grant.js";
import type { SpecScope } from "../declare/scope.js";
import { issueCertificate, type CertificateOptions, type KeyPair } from "../node/certificates.js";
import { proxyPath, type Component } from "./component.js";
import { History } from "./history.js";
import { isRestricted, preparePod, type SubmitOptions } from "./prepare-pod.js";
import { sidesOf, type Sides } from "./sides.js";
import { SignalPlot } from "./signal-plot.js";
import { TestKubelet } from "./test-kubelet.js";
import { TestPod } from "./test-pod.js";
import { TestRuntime } from "./test-runtime.js";

/** What stays the same for all specs on a node. */
export interface NodeFacts {
  version: KubernetesVersion;
  host: HostFacts;
  workload?: Workload;
}

/** The node that a spec runs on. Only a spec with exclusive access has it to itself. */
export class TestNode {
  readonly name: string;
  /** Where this spec's pods are created. */
  readonly namespace: string;
  readonly version: KubernetesVersion;
  readonly host: HostFacts;
  /** True when the kubelet keeps its own clocks: under --real-time, and on an existing cluster. */
  readonly realTime: boolean;
  readonly periods: KubeletPeriods;
  readonly api: KubeApi;
  readonly kubelet: TestKubelet;
  readonly runtime: TestRuntime;
  private readonly bothSides: Sides | undefined;
  private readonly grant: Grant;
  private readonly endpoints: KubeletEndpoints;
  private readonly workload: Workload | undefined;
  private readonly scope: SpecScope;
  private readonly settings: KubeletSettings;
  private remembered: Promise<void> | undefined;

  constructor(facts: NodeFacts, grant: Grant, scope: SpecScope, preparation: Preparation) {
    const { namespace, settings, periods, since, sides, user } = preparation;
    this.bothSides = sides && sidesOf(sides);
    this.grant = grant;
    this.endpoints = grant.node.endpoints;
    this.workload = facts.workload && { ...facts.workload, user };
    this.scope = scope;
    this.settings = settings;
    this.name = grant.node.name;
    this.namespace = namespace;
    this.version = facts.version;
    this.host = facts.host;
    this.realTime = scope.clock.realTime;
    this.periods = periods;
    this.api = grant.node.api;
    this.kubelet = new TestKubelet(grant, scope, preparation);
    this.runtime = new TestRuntime(grant, scope, since);
  }

  /** The baseline and the candidate, for `kubelet.replace`. The spec must declare `sides: true`. */
  get sides(): Sides {
    if (!this.bothSides) throw new Error("node.sides requires `sides: true` in useNode()");
    return this.bothSides;
  }

  /** The kubelet of the control plane, which is never reconfigured. */
  get controlPlane(): KubeletEndpoints {
    return this.grant.ownNode("node.controlPlane").controlPlane;
  }

  /** The config of @kubernetes/client-node for this cluster. */
  get kubeConfig(): KubeConfig {
    return this.api.kubeConfig;
  }

  /** A typed client of @kubernetes/client-node: `node.client(CoreV1Api)`. */
  client<T extends ApiType>(type: ApiConstructor<T>): T {
    return this.api.client(type);
  }

  /** Creates a pod on this node and waits until its containers run. */
  async run(manifest: Pod, options?: SubmitOptions): Promise<TestPod> {
    const pod = await this.submit(manifest, options);
    await pod.untilRunning();
    return pod;
  }

  /** Creates a pod on this node, and does not wait. With `nodeName: ""` it is left to the scheduler. */
  async submit(manifest: Pod, options?: SubmitOptions): Promise<TestPod> {
    const { grant, scope, kubelet, version } = this;
    const sent = this.prepare(manifest, options);
    const created = await createPod(this.api, this.namespace, sent).catch((error: unknown) => {
      scope.premises.refusals.push({ error, sent });
      throw error;
    });
    const pod = new TestPod(created, { grant, scope, kubelet, version }, sent);
    scope.podUids.add(pod.uid);
    scope.clock.starts.expect(created);
    if (!isOwn(grant.node))
      scope.premises.onCreated({ manifest, sent, isUnrestricted: !isRestricted(grant.access, options) }, created);
    return pod;
  }

  /** The manifest as `submit` would send it, for a pod that is created in another way. */
  prepare(manifest: Pod, options?: SubmitOptions): Pod {
    return preparePod(manifest, { node: this.name, access: this.grant.access, workload: this.workload }, options);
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

  /** Any path of the kubelet, with its query, as text. */
  get(path: string): Promise<string> {
    assertArguments("node.get()", "text", path);
    return this.endpoints.text(path);
  }

  metrics(endpoint?: MetricsEndpoint): Promise<Scrape> {
    return this.endpoints.metrics(endpoint);
  }

  /** The metrics of any pod or Service, through the API server's proxy. */
  async scrape(component: Component): Promise<Scrape> {
    const path = proxyPath({ namespace: this.namespace, ...component });
    const text = await this.api.text(path);
    this.endpoints.lastAnswers.set(path, text);
    return new Scrape(path, text);
  }

  summary(options?: { onlyCpuAndMemory?: boolean }): Promise<Summary> {
    return this.endpoints.summary(options);
  }

  configz(): Promise<PlainObject> {
    return this.endpoints.configz();
  }

  object(): Promise<NodeObject> {
    return this.api.get(`/api/v1/nodes/${this.name}`);
  }

  /** Changes the Node by a JSON merge patch. Its labels, annotations, taints and cordon are put back after the spec. */
  async patch(patch: object): Promise<NodeObject> {
    await this.rememberObject("node.patch()");
    return this.api.patch(`/api/v1/nodes/${this.name}`, patch);
  }

  /** Deletes the Node, so that the kubelet's next start registers it anew. It is put back after the spec. */
  async unregister(): Promise<void> {
    await this.rememberObject("node.unregister()");
    this.scope.touchedKubelet = true;
    await deleteNode(this.api, this.name);
  }

  /**
   * Restarts the machine as a power cut does, and gives it a new boot id. Its processes, mounts, sandboxes and /run are
   * lost. `beforeKubelet` runs once the runtime is back, and the kubelet is then started.
   */
  async reboot(beforeKubelet: () => unknown = () => undefined): Promise<void> {
    assertArguments("node.reboot()", "a function", beforeKubelet);
    const { scope } = this;
    const node = this.grant.ownNode("node.reboot()");
    if (scope.reconfigured.settings.smallDisk ?? this.settings.smallDisk)
      throw new Error("node.reboot() cannot be used with smallDisk, whose files are in memory");
    scope.touchedKubelet = true;
    scope.showActivity("the node reboots");
    await node.reboot();
    for (const { reopen } of scope.detours.values()) await reopen();
    await beforeKubelet();
    await this.kubelet.start();
  }

  /** Signs a certificate for a new key with the cluster's CA. */
  async issueCertificate(options: CertificateOptions): Promise<KeyPair> {
    assertArguments("node.issueCertificate()", "text", options?.commonName);
    return issueCertificate(await this.grant.ownNode("node.issueCertificate()").authority(), options);
  }

  async condition(type: string): Promise<NodeCondition> {
    const { status } = await this.object();
    return present(
      status?.conditions?.find((condition) => condition.type === type),
      `the node's ${type} condition`,
    );
  }

  /** Every state of the Node from now on. */
  history(): Promise<History<NodeObject>> {
    return History.fromNow(this.api, "/api/v1/nodes", this.name);
  }

  /** The Node's events, oldest first, including those from before this spec. */
  events(): Promise<KubeEvent[]> {
    return listEvents(this.api, "default", `involvedObject.kind=Node,involvedObject.name=${this.name}`);
  }

  /** Runs a script as root on the node and returns its output. It reads `args` as $1, $2 and so on. */
  sh(script: string, ...args: string[]): Promise<string> {
    assertArguments("node.sh()", "text", script, ...args);
    return this.grant.shell("node.sh()").sh(script, ...args);
  }

  readFile(path: string): Promise<string> {
    assertArguments("node.readFile()", "text", path);
    return this.grant.shell("node.readFile()").readFile(path);
  }

  readBytes(path: string): Promise<Buffer> {
    assertArguments("node.readBytes()", "text", path);
    return this.grant.shell("node.readBytes()").readBytes(path);
  }

  /** A new folder in a tmpfs of the node, which any user may write. It outlives the spec's pods, and is then removed. */
  scratchFolder(): Promise<string> {
    const shell = this.grant.shell("node.scratchFolder()");
    this.scope.hasScratch = true;
    return makeScratchFolder(shell, this.namespace);
  }

  /** Writes a new file on the node, which is removed after the spec. */
  writeFile(path: string, content: string | Uint8Array): Promise<void> {
    assertArguments("node.writeFile()", "text", path);
    const { shell } = this.grant.ownNode("node.writeFile()");
    this.defer(() => this.sh('rm -f "$1"', path));
    return shell.writeFile(path, content);
  }

  /** The standard input and output of a command that runs as root on the node. Its input ends with the spec. */
  async pipe(command: string[]): Promise<Duplex> {
    assertArguments("node.pipe()", "text", ...command);
    const pipe = await this.grant.ownNode("node.pipe()").pipe(command);
    this.defer(() => pipe.destroy());
    return pipe;
  }

  /** Puts an image on the node: the path of an archive as `docker save` writes it, or the name of one on the engine. */
  loadImage(source: string): Promise<void> {
    assertArguments("node.loadImage()", "text", source);
    return this.grant.ownNode("node.loadImage()").loadImage(source);
  }

  /** Starts an empty registry, which this node uses as a mirror. The spec must declare `needs: { registry: true }`. */
  async startRegistry(options?: RegistryOptions): Promise<Registry> {
    const { startRegistry } = this.grant.ownNode("node.startRegistry()");
    if (!startRegistry) throw new Error("startRegistry() requires `needs: { registry: true }` in useNode()");
    const registry = await startRegistry(this.scope.signal, options);
    this.defer(() => registry.stop());
    await this.writeFile(registry.mirrorFile.path, registry.mirrorFile.content);
    return registry;
  }

  /** Skips the spec unless a fact of the node holds that is no behaviour of its kubelet: `node.assume(!isXfs, "no XFS")`. */
  assume(holds: boolean, what: string): void {
    assertArguments("node.assume()", "text", what);
    if (!holds) throw new UnmetPremise(`assumes ${what}, which is not so on this node`, "host");
  }

  /** Adds a remark or a figure to the report. */
  note(text: string): void {
    assertArguments("node.note()", "text", text);
    this.scope.notes.push(text);
  }

  /** Adds a figure of several rounds to the report. One that is given for both sides is compared by `qualify`. */
  measure(measure: Measure): void {
    const { data, error } = measureSchema.strict().safeParse(measure);
    const [issue] = error?.issues ?? [];
    if (!data) throw new TypeError(`node.measure(): ${[...issue!.path.map(String), issue!.message].join(": ")}`);
    this.scope.measures.push(data);
  }

  /** Adds a plot of a signal against its threshold to the report. */
  plot(title: string, unit: "bytes" | "count", threshold: number): SignalPlot {
    assertArguments("node.plot()", "text", title);
    assertArguments("node.plot()", '"bytes" or "count"', unit);
    assertArguments("node.plot()", "a finite number", threshold);
    return new SignalPlot(this.scope, { kind: "signal", title, unit, threshold, points: [], moments: [] });
  }

  private async rememberObject(caller: string): Promise<void> {
    const { shell } = this.grant.ownNode(caller);
    this.scope.touchedNode = true;
    await (this.remembered ??= rememberNode(shell, this.api));
  }
}
