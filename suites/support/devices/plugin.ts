import type { ServerWritableStream, UntypedServiceImplementation } from "@grpc/grpc-js";
import { eventually, expect, type OpenSocket, type TestNode } from "nodeproof";
import { kubeletClient, serveGrpc, unary, type KubeletClient, type Service } from "./grpc.js";

/** The same in every spec, because a Node never loses a resource that it once had. */
export const RESOURCE = "nodeproof.test/widget";

const FOLDER = "/var/lib/kubelet/device-plugins";
const ENDPOINT = "nodeproof.sock";
export const PLUGIN_SOCKET: string = `${FOLDER}/${ENDPOINT}`;
export const DEVICE_PLUGIN: Service = { file: "device-plugin.proto", name: "v1beta1.DevicePlugin" };
export const REGISTRATION = { version: "v1beta1", endpoint: ENDPOINT, resourceName: RESOURCE } as const;

export interface Device {
  id: string;
  unhealthy?: boolean;
  numaNodes?: number[];
}

export interface Behaviour {
  /** Mounts and device files for a container that gets these devices. What it throws fails the call. */
  allocate?: (ids: string[]) => object;
  prefer?: (choice: { available: string[]; mustInclude: string[]; size: number }) => string[];
  preStart?: (ids: string[]) => void;
}

export function widgets(...ids: string[]): Device[] {
  return ids.map((id) => ({ id }));
}

export function registrationClient(node: TestNode): Promise<KubeletClient> {
  return kubeletClient(node, `${FOLDER}/kubelet.sock`, { file: DEVICE_PLUGIN.file, name: "v1beta1.Registration" });
}

/** Waits until the Node has these numbers of widgets. */
export function untilAdvertised(node: TestNode, wanted: { capacity?: number; allocatable: number }): Promise<void> {
  const words = `${wanted.allocatable}${wanted.capacity === undefined ? "" : ` of ${wanted.capacity}`}`;
  return eventually(`the Node has ${words} widgets allocatable`, async () => {
    const { capacity = {}, allocatable = {} } = (await node.object()).status ?? {};
    const seen = { capacity: Number(capacity[RESOURCE] ?? 0), allocatable: Number(allocatable[RESOURCE] ?? 0) };
    expect(seen, JSON.stringify(seen)).to.include(wanted);
  });
}

/** A device plugin in the spec's process. It tells each container its devices in the variable WIDGETS. */
export class DevicePlugin {
  /** The devices of each Allocate call so far. */
  readonly allocations: string[][] = [];
  private readonly node: TestNode;
  private readonly behaviour: Behaviour;
  private readonly watchers: Set<ServerWritableStream<object, object>> = new Set();
  private devices: Device[];
  private socket: OpenSocket | undefined;

  constructor(node: TestNode, devices: Device[], behaviour: Behaviour = {}) {
    this.node = node;
    this.devices = devices;
    this.behaviour = behaviour;
  }

  /** Serves and registers, and waits until the Node shows the devices. */
  async start(): Promise<this> {
    // Or what an earlier plugin advertised could pass for this one's.
    await untilAdvertised(this.node, { allocatable: 0 });
    this.socket = await serveGrpc(this.node, PLUGIN_SOCKET, [[DEVICE_PLUGIN, this.handlers()]]);
    await (await registrationClient(this.node)).call("Register", { ...REGISTRATION, options: this.options() });
    await this.untilAdvertised();
    return this;
  }

  async stop(): Promise<void> {
    this.watchers.clear();
    await this.socket?.close();
  }

  /** Reports another list of devices, which must change a number of the Node's, and waits for that. */
  async offer(devices: Device[]): Promise<void> {
    this.devices = devices;
    for (const watcher of this.watchers) watcher.write(this.list());
    await this.untilAdvertised();
  }

  handlers(): UntypedServiceImplementation {
    const { allocate, prefer, preStart } = this.behaviour;
    const allocateOne = ({ ids }: { ids: string[] }): object => {
      this.allocations.push(ids.toSorted());
      return { envs: { WIDGETS: ids.toSorted().join() }, ...allocate?.(ids) };
    };
    return {
      GetDevicePluginOptions: unary(() => this.options()),
      ListAndWatch: (watcher: ServerWritableStream<object, object>): void => {
        this.watchers.add(watcher);
        watcher.on("cancelled", () => this.watchers.delete(watcher));
        watcher.write(this.list());
      },
      Allocate: unary(({ containers }: { containers: { ids: string[] }[] }) => ({
        containers: containers.map(allocateOne),
      })),
      GetPreferredAllocation: unary(({ containers }: { containers: Parameters<NonNullable<typeof prefer>>[0][] }) => ({
        containers: containers.map((choice) => ({ ids: prefer?.(choice) })),
      })),
      PreStartContainer: unary(({ ids }: { ids: string[] }) => {
        preStart?.(ids.toSorted());
        return {};
      }),
    };
  }

  private options(): object {
    const { prefer, preStart } = this.behaviour;
    return { preStartRequired: preStart !== undefined, getPreferredAllocationAvailable: prefer !== undefined };
  }

  private list(): object {
    const devices = this.devices.map(({ id, unhealthy, numaNodes }) => ({
      id,
      health: unhealthy ? "Unhealthy" : "Healthy",
      topology: numaNodes && { nodes: numaNodes.map((numaNode) => ({ id: numaNode })) },
    }));
    return { devices };
  }

  private untilAdvertised(): Promise<void> {
    const allocatable = this.devices.filter(({ unhealthy }) => !unhealthy).length;
    return untilAdvertised(this.node, { capacity: this.devices.length, allocatable });
  }
}
