import { expect } from "chai";
import { REGISTRY_FOLDER } from "../../kubelet/driver-leftovers.js";
import type { TestNode } from "../handles/test-node.js";
import type { OpenSocket } from "../node/sockets.js";
import { eventually } from "../waits/waits.js";
import type { Calls } from "./calls.js";
import { REGISTRATION, type RegistrationStatus } from "./driver.js";
import { kubeletClient, type KubeletClient } from "./grpc/client.js";
import { keepListening, serveGrpc, type Handler, type Listener } from "./grpc/server.js";
import type { Service } from "./grpc/services.js";
import { DriverRecord, type Protocol } from "./record.js";

const FOLDER = "/var/lib/kubelet/device-plugins";
const ENDPOINT = "nodeproof.sock";
const VERSION = "v1beta1";
const SERVICE: Service = { file: "device-plugin.proto", name: `${VERSION}.DevicePlugin` };

/** A device that a `DevicePlugin` offers. */
export interface Device {
  id: string;
  unhealthy?: boolean;
  numaNodes?: number[];
}

interface Choice {
  available: string[];
  mustInclude: string[];
  size: number;
}

/** The options of a `DevicePlugin`. */
export interface DevicePluginOptions {
  /** More for a container that gets these devices: `mounts`, `devices` and `cdiDevices`. What it throws fails the call. */
  allocate?: (ids: string[]) => object;
  /** With it, the plugin answers GetPreferredAllocation. */
  prefer?: (choice: Choice) => string[];
  /** With it, the plugin asks for PreStartContainer. */
  preStart?: (ids: string[]) => void;
  /** Its socket appears in plugins_registry, and it does not call the kubelet's Register. */
  isWatched?: boolean;
}

type Request = RegistrationStatus & { ids?: string[]; containers?: ({ ids?: string[] } & Partial<Choice>)[] };

const PROTOCOL: Protocol<Request> = {
  kind: "device plugin",
  methods: ["GetDevicePluginOptions", "ListAndWatch", "GetPreferredAllocation", "Allocate", "PreStartContainer"],
  read: ({ method }) => (method === "Allocate" ? [{ step: "allocate", resource: DevicePlugin.resource }] : []),
};

/** A device plugin that the kubelet uses. It tells each container its devices in the variable WIDGETS. */
export class DevicePlugin {
  /** The same in every spec, because a Node never loses a resource that it once had. */
  static readonly resource = "nodeproof.test/widget";
  /** The kubelet's calls. */
  readonly calls: Calls<Request>;
  /** Where it serves on the node. */
  readonly socketPath: string;
  private readonly node: TestNode;
  private readonly options: DevicePluginOptions;
  private readonly listeners: Set<Listener> = new Set();
  private devices: Device[];
  private socket: OpenSocket | undefined;

  constructor(node: TestNode, devices: Device[], options: DevicePluginOptions = {}) {
    if (!Array.isArray(devices) || devices.some((device) => typeof device?.id !== "string"))
      throw new TypeError('new DevicePlugin() needs a list of devices, such as [{ id: "a" }]');
    this.node = node;
    this.devices = devices;
    this.options = options;
    this.socketPath = `${options.isWatched ? REGISTRY_FOLDER : FOLDER}/${ENDPOINT}`;
    this.calls = DriverRecord.of(PROTOCOL, DevicePlugin.resource).addInstance(node);
  }

  /** The devices of each Allocate call that it has carried out, sorted. */
  get allocations(): string[][] {
    const calls = this.calls.of("Allocate", ({ doneAt }) => doneAt !== undefined);
    return calls.flatMap(({ request }) => request.containers ?? []).map(({ ids = [] }) => ids.toSorted());
  }

  /** Serves and registers, and waits until the Node shows the devices. */
  async start(): Promise<this> {
    // Or what an earlier plugin advertised could pass for this one's.
    await this.untilAdvertised({ allocatable: 0 });
    await this.serve();
    if (!this.options.isWatched) await (await this.kubelet()).call("Register", this.registration());
    await this.untilAdvertised();
    return this;
  }

  async stop(): Promise<void> {
    const { socket } = this;
    this.socket = undefined;
    await socket?.close();
  }

  /** Stops it and starts it again, as a plugin must when a new kubelet has removed its socket. */
  async restart(): Promise<this> {
    await this.stop();
    return this.start();
  }

  /** Serves, asserts that the kubelet refuses a Register call with these fields, and returns its words. */
  async refusal(fields: { version?: string; resourceName?: string }): Promise<string> {
    await this.serve();
    return (await this.kubelet()).refusal("Register", { ...this.registration(), ...fields });
  }

  /** Reports another list of devices, which must change a number of the Node's, and waits for that. */
  async offer(devices: Device[]): Promise<void> {
    this.devices = devices;
    for (const listener of this.listeners) listener.send(this.list());
    await this.untilAdvertised();
  }

  /** Waits until the Node has these numbers of devices, by default those that the plugin offers. */
  untilAdvertised(wanted: { capacity?: number; allocatable: number } = this.counts()): Promise<void> {
    const { resource } = DevicePlugin;
    const words = `${wanted.allocatable}${wanted.capacity === undefined ? "" : ` of ${wanted.capacity}`}`;
    return eventually(`the Node has ${words} widgets allocatable`, async () => {
      const { capacity = {}, allocatable = {} } = (await this.node.object()).status ?? {};
      const seen = { capacity: Number(capacity[resource] ?? 0), allocatable: Number(allocatable[resource] ?? 0) };
      expect(seen, JSON.stringify(seen)).to.include(wanted);
    });
  }

  private counts(): { capacity: number; allocatable: number } {
    return { capacity: this.devices.length, allocatable: this.devices.filter(({ unhealthy }) => !unhealthy).length };
  }

  private kubelet(): Promise<KubeletClient> {
    return kubeletClient(this.node, `${FOLDER}/kubelet.sock`, { file: SERVICE.file, name: `${VERSION}.Registration` });
  }

  private registration(): object {
    return { version: VERSION, endpoint: ENDPOINT, resourceName: DevicePlugin.resource, options: this.abilities() };
  }

  private abilities(): object {
    const { prefer, preStart } = this.options;
    return { preStartRequired: preStart !== undefined, getPreferredAllocationAvailable: prefer !== undefined };
  }

  /** Opens its socket, and neither registers nor waits for the kubelet. */
  async serve(): Promise<void> {
    const registration = {
      GetInfo: () => ({ type: "DevicePlugin", name: DevicePlugin.resource, supportedVersions: [VERSION] }),
      NotifyRegistrationStatus: () => ({}),
    };
    this.socket ??= await serveGrpc(this.node, this.socketPath, this.calls, [
      [SERVICE, this.handlers()],
      [REGISTRATION, registration],
    ]);
  }

  private handlers(): Record<string, Handler> {
    const { allocate, prefer, preStart } = this.options;
    return {
      GetDevicePluginOptions: () => this.abilities(),
      ListAndWatch: (_request, listener) => {
        listener.send(this.list());
        return keepListening(this.listeners, listener);
      },
      Allocate: ({ containers }: { containers: { ids: string[] }[] }) => ({
        containers: containers.map(({ ids }) => ({ envs: { WIDGETS: ids.toSorted().join() }, ...allocate?.(ids) })),
      }),
      GetPreferredAllocation: ({ containers }: { containers: Choice[] }) => ({
        containers: containers.map((choice) => ({ ids: prefer?.(choice) })),
      }),
      PreStartContainer: ({ ids }: { ids: string[] }) => preStart?.(ids.toSorted()),
    };
  }

  private list(): object {
    const devices = this.devices.map(({ id, unhealthy, numaNodes }) => ({
      id,
      health: unhealthy ? "Unhealthy" : "Healthy",
      topology: numaNodes && { nodes: numaNodes.map((numaNode) => ({ id: numaNode })) },
    }));
    return { devices };
  }
}
