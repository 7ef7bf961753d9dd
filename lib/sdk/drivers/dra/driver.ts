import { CDI_FOLDER } from "../../../kubelet/driver-leftovers.js";
import type { Pod } from "../../../kube/objects.js";
import type { TestNode } from "../../handles/test-node.js";
import { uniqueName } from "../../workloads/manifests.js";
import { pods, type PodOptions } from "../../workloads/pods.js";
import { Driver, type DriverOptions } from "../driver.js";
import { keepListening, type Handler, type Listener } from "../grpc/server.js";
import type { Service } from "../grpc/services.js";
import { DRA, DRA_SERVICES, type ClaimName, type DraRequest } from "./protocol.js";
import { ResourceApi, type AllocatedClaim } from "./resource-api.js";

/** The options of a `DraDriver`. The last two are for nodeproof's own driver. */
export interface DraOptions extends DriverOptions {
  /** How many it offers, by default 8. They are named widget-0 and so on. */
  devices?: number;
  /** Gives the error for one claim of a call, or nothing to carry it out. */
  refusal?: (claim: ClaimName, method: string) => string | undefined;
}

/** By the name of each request of a claim, the driver of which it asks one device. */
type Requests = Record<string, DraDriver>;
type Health = "Healthy" | "Unhealthy" | "Unknown";

/** The runtime reads each file of the folder that ends in .json, so a draft must not. */
const WRITE = 'mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1.$$"; mv "$1.$$" "$1"';

/**
 * A DRA driver that the kubelet uses: nodeproof's own, or yours behind a relay. Through CDI, each device of nodeproof's
 * sets a variable: WIDGET_0 for widget-0, with the name of its request.
 */
export class DraDriver extends Driver<DraRequest> {
  private readonly options: DraOptions;
  private readonly className: string = uniqueName("widgets");
  private readonly listeners: Set<Listener> = new Set();
  private readonly health: Map<string, Health> = new Map();
  private resourceApi: Promise<ResourceApi> | undefined;
  private publishing: AbortController | undefined;
  private isInstalled = false;

  constructor(node: TestNode, options: DraOptions = {}) {
    super(node, DRA, options);
    this.options = options;
    if (options.socket && !options.name)
      throw new TypeError("new DraDriver() needs the name under which your driver publishes its devices");
  }

  /** Creates a ResourceClaim, by default for one device of this driver, and gives what a pod refers to it by. */
  async claim(requests: Requests = { widget: this }): Promise<{ resourceClaimName: string }> {
    const name = uniqueName("claim");
    const key = `${this.node.namespace}/${name}`;
    for (const { record } of Object.values(requests)) record.claims[key] = key;
    await this.create("resourceclaims", name, await this.claimSpec(requests));
    return { resourceClaimName: name };
  }

  /** The same for a ResourceClaimTemplate, from which each pod gets a claim of its own. */
  async template(requests: Requests = { widget: this }): Promise<{ resourceClaimTemplateName: string }> {
    const name = uniqueName("template");
    for (const { record } of Object.values(requests)) record.templates.push(`${this.node.namespace}/${name}`);
    await this.create("resourceclaimtemplates", name, { spec: await this.claimSpec(requests) });
    return { resourceClaimTemplateName: name };
  }

  /** An idle pod whose container uses these claims. It goes through the scheduler, which allocates them on this node. */
  pod(claims: Record<string, object>, options: PodOptions & { first?: string } = {}): Pod {
    const { requests, limits, container, spec } = options;
    const resourceClaims = Object.entries(claims).map(([name, source]) => ({ name, ...source }));
    const resources = { requests, limits, claims: resourceClaims.map(({ name }) => ({ name })) };
    const placement = { nodeName: "", nodeSelector: { "kubernetes.io/hostname": this.node.name } };
    return pods.idle({
      ...options,
      container: { resources, ...container },
      spec: { ...placement, tolerations: [{ operator: "Exists" }], resourceClaims, ...spec },
    });
  }

  /** Tells the kubelet of the health of these devices, or of all. They begin as healthy. */
  reportHealth(health: Health, devices: string[] = this.devices()): void {
    for (const device of devices) this.health.set(device, health);
    for (const listener of this.listeners) listener.send(this.healths());
  }

  override async serve(): Promise<this> {
    if (this.isInstalled) await this.publish();
    return super.serve();
  }

  override stop(options?: { staysRegistered?: boolean }): Promise<void> {
    this.publishing?.abort();
    this.publishing = undefined;
    return super.stop(options);
  }

  protected versions(): string[] {
    return Object.keys(DRA_SERVICES).filter((name) => !this.options.socket || name.endsWith(".DRAPlugin"));
  }

  protected services(): [Service, Record<string, Handler>][] {
    const plugin = {
      NodePrepareResources: this.forEachClaim("NodePrepareResources", (claim) => this.prepare(claim)),
      NodeUnprepareResources: this.forEachClaim("NodeUnprepareResources", async (claim) => {
        await this.node.sh('rm -f "$1"', this.cdiFile(claim));
        return {};
      }),
    };
    const health = {
      NodeWatchResources: (_request: object, listener: Listener): Promise<void> => {
        listener.send(this.healths());
        return keepListening(this.listeners, listener);
      },
    };
    const { versions = Object.keys(DRA_SERVICES) } = this.options;
    return Object.entries(DRA_SERVICES)
      .filter(([name]) => versions.includes(name))
      .map(([name, service]) => [service, name.endsWith(".DRAPlugin") ? plugin : health]);
  }

  protected async createObjects(): Promise<void> {
    const { root } = await this.api();
    const selectors = [{ cel: { expression: `device.driver == ${JSON.stringify(this.name)}` } }];
    await this.node.create(`${root}/deviceclasses`, { metadata: { name: this.className }, spec: { selectors } });
    this.node.defer(() => this.node.api.delete(`${root}/resourceslices/${this.className}`));
    this.isInstalled = true;
    await this.publish();
  }

  private api(): Promise<ResourceApi> {
    return (this.resourceApi ??= ResourceApi.of(this.node.api));
  }

  private async create(collection: string, name: string, spec: object): Promise<void> {
    const { root } = await this.api();
    await this.node.create(`${root}/namespaces/${this.node.namespace}/${collection}`, { metadata: { name }, spec });
  }

  private async claimSpec(requests: Requests): Promise<object> {
    return (await this.api()).claimSpec(Object.entries(requests).map(([name, { className }]) => [name, className]));
  }

  /** Keeps its ResourceSlice in the API while it runs, as real drivers do, since each new kubelet deletes all of its node's. */
  private async publish(): Promise<void> {
    if (this.publishing || this.options.socket) return;
    const publishing = (this.publishing = new AbortController());
    const { node, className } = this;
    const api = await this.api();
    const collection = `${api.root}/resourceslices`;
    const slice = api.slice(className, this.name, node.name, this.devices());
    type Slice = { metadata: { resourceVersion: string } };
    const create = async (): Promise<Slice> =>
      (await node.api.find<Slice>(`${collection}/${className}`)) ?? node.api.create<Slice>(collection, slice);
    const keep = async (from: string): Promise<void> => {
      for await (const { isGone } of node.api.changes(
        collection,
        from,
        `metadata.name=${className}`,
        publishing.signal,
      ))
        if (isGone) await create();
    };
    node.defer(() => publishing.abort());
    // A slice that stays away shows as a pod that is not scheduled, and this tells why.
    keep((await create()).metadata.resourceVersion).catch(
      (error: Error) =>
        publishing.signal.aborted || node.note(`The DRA driver has stopped publishing: ${error.message}`),
    );
  }

  private devices(): string[] {
    return Array.from({ length: this.options.devices ?? 8 }, (_, index) => `widget-${index}`);
  }

  private healths(): object {
    const updatedAt = Math.floor(Date.now() / 1000);
    const healthOf = (device: string): Health => this.health.get(device) ?? "Healthy";
    const pool = this.node.name;
    return {
      devices: this.devices().map((device) => ({ name: { pool, device }, health: healthOf(device), updatedAt })),
    };
  }

  private forEachClaim(method: string, work: (claim: ClaimName) => Promise<object>): Handler {
    return async ({ claims = [] }: DraRequest) => {
      const results: Record<string, object> = {};
      for (const claim of claims) {
        const error = this.options.refusal?.(claim, method);
        results[claim.uid] = error ? { error } : await work(claim);
      }
      return { claims: results };
    };
  }

  private cdiFile({ uid }: ClaimName): string {
    return `${CDI_FOLDER}/${this.name}-${uid}.json`;
  }

  private async prepare(claim: ClaimName): Promise<object> {
    const { namespace, name, uid } = claim;
    const path = `${(await this.api()).root}/namespaces/${namespace}/resourceclaims/${name}`;
    const stored = await this.node.api.find<AllocatedClaim>(path);
    const results = stored?.status?.allocation?.devices.results.filter(({ driver }) => driver === this.name) ?? [];
    if (stored?.metadata.uid !== uid || results.length === 0)
      return { error: "the claim has no device of this driver" };
    const kind = `${this.name}/widget`;
    const edits = results.map(({ request, device }) => ({
      name: `${device}-${uid}`,
      containerEdits: { env: [`${device.toUpperCase().replace("-", "_")}=${request}`] },
    }));
    await this.node.sh(WRITE, this.cdiFile(claim), JSON.stringify({ cdiVersion: "0.5.0", kind, devices: edits }));
    return {
      devices: results.map(({ request, pool, device }) => ({
        ...{ requests: [request], pool, device },
        cdiIds: [`${kind}=${device}-${uid}`],
      })),
    };
  }
}
