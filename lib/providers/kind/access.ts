import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ContainerRuntimeClient } from "testcontainers";
import { sharedController } from "../../base/abort.js";
import { CONFLICT, ignoring } from "../../kube/api-error.js";
import { KubeApi, type RequestGuard } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import { KubeletControl } from "../../kubelet/control.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { untilBooted } from "../../kubelet/patience.js";
import type { ClusterAccess } from "../provider.js";
import { controlPlaneFault } from "./control-plane.js";
import { Engine } from "./engine/engine.js";
import { withScratch } from "./engine/scratch.js";
import { connectEngine } from "./engine/testcontainers.js";
import type { EngineEnv } from "./engine/user-engine.js";
import { KeptShells } from "./node/kept-shell.js";
import { NodeContainer, type KindNodeAccess } from "./node/node-container.js";
import { importImages } from "./node/provision.js";
import { reboot } from "./node/reboot.js";
import { killTasks, mirrorObstacle } from "./node/runtime.js";
import { stageKubelet } from "./node/staging.js";
import { KindRegistry, type RegistrySource } from "./registry.js";

const READ_AUTHORITY = "cd /etc/kubernetes/pki; cat ca.crt; printf '\\0'; cat ca.key";

export interface KindAddress {
  provider: "kind";
  name: string;
  kubeconfig: string;
  engine: EngineEnv;
  registry?: RegistrySource;
}

/** A running kind cluster, through its API server and its engine. */
export class KindAccess implements ClusterAccess {
  readonly address: KindAddress;
  private readonly connection: Connection;
  private readonly client: ContainerRuntimeClient;
  private readonly shells: Map<string, KeptShells> = new Map();

  private constructor(address: KindAddress, connection: Connection, client: ContainerRuntimeClient) {
    this.address = address;
    this.connection = connection;
    this.client = client;
  }

  static async open(address: KindAddress): Promise<KindAccess> {
    const connection = await Connection.open({ file: address.kubeconfig });
    return new KindAccess(address, connection, await connectEngine(address.engine));
  }

  /** Keeps shells open on the node, once it has booted: on cgroup v2 an earlier shell would be in systemd's way. */
  async attach(name: string): Promise<void> {
    await untilBooted(this.node(name, sharedController().signal).shell);
    this.shells.set(name, new KeptShells(this.client, name, this.connection.shared));
  }

  close(): void {
    for (const shells of this.shells.values()) shells.close();
  }

  api(signal: AbortSignal, guard?: RequestGuard): KubeApi {
    return new KubeApi(this.connection, signal, guard);
  }

  node(name: string, signal: AbortSignal, guard?: RequestGuard): KindNodeAccess {
    const { name: cluster, registry } = this.address;
    const api = this.api(signal, guard);
    const shell = new NodeContainer(this.client, name, signal, this.shells.get(name));
    const endpoints = new KubeletEndpoints(api, name);
    const controlPlane = new NodeContainer(this.client, `${cluster}-control-plane`, signal);
    return {
      name,
      api,
      shell,
      endpoints,
      control: new KubeletControl(shell, endpoints, (criteria) => controlPlaneFault(controlPlane, criteria)),
      controlPlane: new KubeletEndpoints(api, controlPlane.name),
      pipe: (command) => shell.pipe(command),
      loadImage: (source) => this.loadImage(shell, source, signal),
      stageKubelet: (file) => stageKubelet(shell, file),
      loseSandbox: (podUid) => killTasks(shell, podUid),
      reboot: () => reboot(shell),
      authority: async () => {
        const [certificate = "", key = ""] = (await controlPlane.sh(READ_AUTHORITY)).split("\0");
        return { certificate, key };
      },
      mirrorObstacle: () => mirrorObstacle(shell),
      startRegistry: registry && ((until, options) => KindRegistry.start(registry, cluster, until, options)),
    };
  }

  async openNamespace(api: KubeApi, name: string): Promise<void> {
    await api.create("/api/v1/namespaces", { metadata: { name } }).catch(ignoring(CONFLICT));
    // Pods are refused until it exists, and the controller that makes it takes its time.
    const account = { metadata: { name: "default" } };
    await api.create(`/api/v1/namespaces/${name}/serviceaccounts`, account).catch(ignoring(CONFLICT));
  }

  /** It goes with the cluster. Deleting a namespace costs the control plane about as much as a spec costs the node. */
  closeNamespace(): Promise<void> {
    return Promise.resolve();
  }

  private async loadImage(node: NodeContainer, source: string, signal: AbortSignal): Promise<void> {
    if (existsSync(source)) return importImages(node, source);
    const engine = new Engine(this.address.engine);
    await withScratch(async (scratch) => {
      const archive = join(scratch, "image.tar");
      const { exitCode, stderr } = await engine.tryDocker(["save", "--output", archive, "--", source], { signal });
      if (exitCode !== 0) throw new Error(`${source} is neither a file nor an image on the engine: ${stderr}`);
      await importImages(node, archive);
    });
  }
}
