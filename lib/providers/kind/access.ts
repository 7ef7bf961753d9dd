import type { ContainerRuntimeClient } from "testcontainers";
import { connectEngine } from "./engine/testcontainers.js";
import type { EngineEnv } from "./engine/user-engine.js";
import { KubeApi } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import { KubeletControl } from "../../kubelet/control.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { controlPlaneFault } from "./control-plane.js";
import { KeptShells } from "./node/kept-shell.js";
import { NodeContainer } from "./node/node-container.js";

/** All that another process needs to work with a cluster. */
export interface ClusterAddress {
  name: string;
  kubeconfig: string;
  engine: EngineEnv;
  timeoutScale: number;
}

/** One node, every call to which ends with the same signal. */
export interface NodeAccess {
  api: KubeApi;
  container: NodeContainer;
  endpoints: KubeletEndpoints;
  control: KubeletControl;
}

export class ClusterAccess {
  readonly address: ClusterAddress;
  private readonly connection: Connection;
  private readonly client: ContainerRuntimeClient;
  private readonly shells: Map<string, KeptShells> = new Map();

  private constructor(address: ClusterAddress, connection: Connection, client: ContainerRuntimeClient) {
    this.address = address;
    this.connection = connection;
    this.client = client;
  }

  static async open(address: ClusterAddress): Promise<ClusterAccess> {
    return new ClusterAccess(address, await Connection.open(address.kubeconfig), await connectEngine(address.engine));
  }

  /** Makes later commands on a node cheap. It must have booted: on cgroup v2 an earlier shell would be in systemd's way. */
  keepShellsOn(node: string): void {
    this.shells.set(node, new KeptShells(this.client, node));
  }

  api(signal: AbortSignal): KubeApi {
    return new KubeApi(this.connection, signal, this.address.timeoutScale);
  }

  node(name: string, signal: AbortSignal): NodeAccess {
    const { timeoutScale } = this.address;
    const api = this.api(signal);
    const container = new NodeContainer(this.client, name, signal, timeoutScale, this.shells.get(name));
    const endpoints = new KubeletEndpoints(api, name);
    const controlPlane = new NodeContainer(this.client, `${this.address.name}-control-plane`, signal, timeoutScale);
    const control = new KubeletControl(container, endpoints, timeoutScale, (criteria) =>
      controlPlaneFault(controlPlane, criteria),
    );
    return { api, container, endpoints, control };
  }
}
