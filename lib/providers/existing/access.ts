import { rememberSecret } from "../../base/redact.js";
import type { ExecResult } from "../../base/exec.js";
import { FORBIDDEN, ignoring } from "../../kube/api-error.js";
import { KubeApi, type RequestGuard } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import type { KubeconfigChoice } from "../../kube/kubeconfig.js";
import type { ExecTarget } from "../../kube/pod-exec.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import { NodeShell } from "../../kubelet/node-shell.js";
import type { Access } from "../../model/access.js";
import type { ClusterAccess, NodeAccess } from "../provider.js";
import { REQUESTS } from "./bounds.js";
import { addPullSecret, createNamespace, type RunIdentity } from "./namespaces.js";

export interface ExistingAddress {
  provider: "existing";
  kubeconfig: KubeconfigChoice;
  run: RunIdentity;
  /** A privileged pod on the node under test. */
  hostShell?: ExecTarget;
}

/** Root on a node, by entering the namespaces of its first process from a privileged pod. */
export class PodShell extends NodeShell {
  readonly name: string;
  private readonly api: KubeApi;
  private readonly pod: ExecTarget;

  constructor(api: KubeApi, node: string, pod: ExecTarget) {
    super();
    this.api = api;
    this.name = node;
    this.pod = pod;
  }

  exec(command: string[]): Promise<ExecResult> {
    return this.api.exec(this.pod, ["nsenter", "-t", "1", "-m", "-u", "-i", "-n", "--", ...command]);
  }
}

/** The user's cluster, through its API server alone. */
export class ExistingAccess implements ClusterAccess {
  private readonly address: ExistingAddress;
  private readonly connection: Connection;
  /** Ends this lane's share of the requests. */
  private giveBack: (() => void) | undefined;

  private constructor(address: ExistingAddress, connection: Connection) {
    this.address = address;
    this.connection = connection;
  }

  static async open(address: ExistingAddress): Promise<ExistingAccess> {
    rememberSecret(address.run.dockerConfig ?? "");
    return new ExistingAccess(address, await Connection.open(address.kubeconfig));
  }

  node(name: string, signal: AbortSignal, guard?: RequestGuard): NodeAccess {
    const { hostShell } = this.address;
    const api = new KubeApi(this.connection, signal, guard);
    // The shell's pod is in the run's namespace, where the guard would not let a spec go.
    const shell = hostShell && new PodShell(new KubeApi(this.connection, signal), name, hostShell);
    return { name, api, endpoints: new KubeletEndpoints(api, name), shell };
  }

  attach(): Promise<void> {
    this.giveBack = this.connection.throttle.grant(REQUESTS.ofALane);
    return Promise.resolve();
  }

  async openNamespace(api: KubeApi, name: string, access: Access): Promise<void> {
    await createNamespace(api, this.address.run, name, { isPrivileged: access === "host" });
    await addPullSecret(api, this.address.run, name);
  }

  async closeNamespace(api: KubeApi, name: string): Promise<void> {
    // The end of the run tries again, and reports a refusal once.
    await api.delete(`/api/v1/namespaces/${name}`).catch(ignoring(FORBIDDEN));
  }

  close(): void {
    // The connection serves the whole process.
    this.giveBack?.();
  }
}
