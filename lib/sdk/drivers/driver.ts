import { randomBytes } from "node:crypto";
import { inspect } from "node:util";
import { isPlainObject } from "../../base/objects.js";
import { DRIVERS_FOLDER, PLUGINS_FOLDER, REGISTRY_FOLDER } from "../../kubelet/driver-leftovers.js";
import { check } from "../checks/check.js";
import { assertArguments } from "../declare/arguments.js";
import type { TestNode } from "../handles/test-node.js";
import type { OpenSocket } from "../node/sockets.js";
import { eventually, type Patience } from "../waits/waits.js";
import { uniqueName } from "../workloads/manifests.js";
import type { Calls } from "./calls.js";
import { relayGrpc } from "./grpc/relay.js";
import { serveGrpc, type Handler } from "./grpc/server.js";
import type { Service } from "./grpc/services.js";
import { runProgram } from "./program.js";
import { DriverRecord, type Protocol } from "./record.js";
import { deferRemoval, deferWindDown, untilUndone } from "./wind-down.js";

export const REGISTRATION: Service = { file: "plugin-registration.proto", name: "pluginregistration.Registration" };

/** The request of NotifyRegistrationStatus. */
export interface RegistrationStatus {
  registered?: boolean;
  error?: string;
}

export interface DriverOptions {
  /** By default, one that no other spec has. */
  name?: string;
  /** What it tells the kubelet that it supports: versions of CSI, or DRA's services. */
  versions?: string[];
  /** The socket on the node of your own driver, to which each call is relayed. */
  socket?: string;
  /** Your own driver's program, which then runs on the node for as long as the driver is started. It must serve `socket`. */
  command?: string[];
}

/** What a kind of driver is to the kubelet's plugin manager. */
export interface Plugin<Request> extends Protocol<Request> {
  type: "CSIPlugin" | "DRAPlugin";
  /** Its options beside those of every driver. */
  options: string[];
  /** Those that say how nodeproof's own driver answers. */
  scriptOptions: string[];
}

function assertOptions(
  caller: string,
  options: DriverOptions,
  plugin: Pick<Plugin<never>, "options" | "scriptOptions">,
): void {
  if (!isPlainObject(options)) throw new TypeError(`${caller} needs an object of options, not ${inspect(options)}`);
  const known = ["name", "versions", "socket", "command", ...plugin.options, ...plugin.scriptOptions];
  const unknown = Object.keys(options).find((option) => !known.includes(option));
  if (unknown) throw new TypeError(`${caller} has no option "${unknown}": its options are ${known.join(", ")}`);
  const { name = "a", socket, command, versions = [] } = options as DriverOptions;
  if (typeof name !== "string" || !/^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/.test(name))
    throw new TypeError(
      `${caller} needs a name such as "disk.example.com", of at most 63 characters, not ${inspect(name)}`,
    );
  if (![versions, command ?? []].every(Array.isArray) || command?.length === 0)
    throw new TypeError(`${caller} needs lists of words as versions and as command`);
  assertArguments(caller, "text", socket ?? "", ...versions, ...(command ?? []));
  const unused = socket && plugin.scriptOptions.find((option) => option in options);
  if (unused) throw new TypeError(`${caller}: "${unused}" is for nodeproof's own driver, and yours answers for itself`);
  if (command && !socket) throw new TypeError(`${caller} needs the socket that the command serves`);
  if (socket?.startsWith("/") === false) throw new TypeError(`${caller} needs the socket's whole path on the node`);
}

/**
 * A driver that the kubelet finds in its plugins_registry, with a socket for that and one for its service. After the
 * spec its pods are deleted, and its calls are judged.
 */
export abstract class Driver<Request> {
  readonly name: string;
  /** The kubelet's calls, those of the registration included. */
  readonly calls: Calls<Request & RegistrationStatus>;
  protected readonly node: TestNode;
  protected readonly record: DriverRecord;
  /** On the node. */
  protected readonly folder: string;
  private readonly plugin: Plugin<Request>;
  private readonly shared: DriverOptions;
  private readonly records: DriverRecord[];
  /** Two instances of one name need sockets of their own. */
  private readonly instance: string = randomBytes(2).toString("hex");
  private installed: Promise<void> | undefined;
  private service: OpenSocket | undefined;
  private registration: OpenSocket | undefined;
  private killProgram: (() => Promise<void>) | undefined;
  private hasFolders = false;

  protected constructor(node: TestNode, plugin: Plugin<Request>, options: DriverOptions) {
    assertOptions(`new ${new.target.name}()`, options, plugin);
    this.node = node;
    this.plugin = plugin;
    this.shared = options;
    this.name = options.name ?? `${uniqueName(plugin.kind.toLowerCase())}.nodeproof.test`;
    this.folder = `${DRIVERS_FOLDER}/${this.name}`;
    this.record = DriverRecord.of(plugin, this.name);
    this.records = DriverRecord.all("a driver");
    this.calls = this.record.addInstance(node);
    this.record.revivals.push(async () => {
      this.calls.liftAll();
      if (!this.hasFolders) return;
      // A reboot of the node ends what serves its sockets there.
      if (this.service && !(await node.readFile("/proc/net/unix")).includes(this.service.path)) await this.stop();
      await this.serve();
    });
  }

  /** Installs it, serves its sockets, and waits until the kubelet has registered it. */
  async start(): Promise<this> {
    const earlier = this.registrations();
    const isRegistered = this.registration !== undefined && earlier > 0;
    await this.install();
    await this.serve();
    await this.untilRegistered(isRegistered ? earlier : earlier + 1);
    return this;
  }

  /** Creates its objects in the API, so that pods can ask for it before it serves. */
  async install(): Promise<this> {
    await this.makeFolders();
    await (this.installed ??= this.createObjects());
    this.deferWindDown();
    return this;
  }

  /** Serves its sockets, and does not wait for the kubelet. */
  async serve(): Promise<this> {
    const { node, calls, name, instance, plugin, shared } = this;
    const { socket, command, versions = this.versions() } = shared;
    const endpoint = `${PLUGINS_FOLDER}/${name}/${instance}.sock`;
    await this.makeFolders();
    this.record.hasProgram ||= command !== undefined;
    if (socket && command) this.killProgram ??= await runProgram(node, { command, socket, log: `${this.folder}/log` });
    const services = this.services();
    this.service ??= await (socket
      ? relayGrpc(node, { listen: endpoint, target: socket, calls, services: services.map(([service]) => service) })
      : serveGrpc(node, endpoint, calls, services));
    const handlers = {
      GetInfo: () => ({ type: plugin.type, name, endpoint, supportedVersions: versions }),
      NotifyRegistrationStatus: () => ({}),
    };
    const path = `${REGISTRY_FOLDER}/${name}-${instance}.sock`;
    this.registration ??= await serveGrpc(node, path, calls, [[REGISTRATION, handlers]]);
    this.deferWindDown();
    return this;
  }

  /** Cuts its connections and removes its sockets. With `staysRegistered` it dies as a driver does whose registrar lives. */
  async stop({ staysRegistered = false }: { staysRegistered?: boolean } = {}): Promise<void> {
    const { registration, service, killProgram } = this;
    this.record.stoppedAt ??= Date.now() / 1000;
    this.service = this.killProgram = undefined;
    if (!staysRegistered) this.registration = undefined;
    await Promise.all([staysRegistered || registration?.close(), service?.close(), killProgram?.()]);
  }

  /** Stops it, and starts it again. */
  async restart(): Promise<this> {
    await this.stop();
    return this.start();
  }

  /** Waits until the kubelet has registered it this many times. Each new kubelet does that again. */
  untilRegistered(times = 1, patience?: Patience): Promise<void> {
    const what = `the kubelet has registered the ${this.plugin.kind} driver${times > 1 ? ` ${times} times` : ""}`;
    const isRegistered = (): void =>
      check("the driver's registrations", this.registrations(), (it) =>
        it.to.be.at.least(times, this.calls.of("NotifyRegistrationStatus").at(-1)?.request.error),
      );
    return eventually(what, isRegistered, patience);
  }

  /** Waits until the kubelet has undone all that the driver has staged, published or prepared. */
  untilUndone(): Promise<void> {
    return untilUndone(this.record);
  }

  protected abstract versions(): string[];
  protected abstract services(): [Service, Record<string, Handler>][];
  protected abstract createObjects(): Promise<void>;

  /** What the driver needs to the end must be opened before this. */
  protected deferWindDown(): void {
    deferWindDown(this.node, this.records);
  }

  private registrations(): number {
    return this.calls.of("NotifyRegistrationStatus", ({ request, outcome }) => !!request.registered && outcome === "OK")
      .length;
  }

  private async makeFolders(): Promise<void> {
    // It is refused to a spec without exclusive access, before anything is made.
    if (!this.hasFolders) {
      await this.node.writeFile(`${this.folder}/${this.instance}`, "");
      deferRemoval(this.node, this.name);
    }
    this.hasFolders = true;
    await this.node.sh('mkdir -p "$1"', `${PLUGINS_FOLDER}/${this.name}`);
  }
}
