import { rememberSecret } from "../../base/redact.js";
import { FORBIDDEN, ignoring } from "../../kube/api-error.js";
import { KubeApi, type RequestGuard } from "../../kube/api.js";
import { Connection } from "../../kube/connection.js";
import type { KubeconfigChoice } from "../../kube/kubeconfig.js";
import { KubeletEndpoints } from "../../kubelet/endpoints.js";
import type { Access } from "../../model/access.js";
import type { ClusterAccess, NamespaceFacts, NodeAccess } from "../provider.js";
import { REQUESTS } from "./bounds.js";
import { addPullSecret, createNamespace, type RunIdentity } from "./namespaces.js";
import { PodShell, type HostShell } from "./pod-shell.js";

export interface ExistingAddress {
  provider: "existing";
  kubeconfig: KubeconfigChoice;
  run: RunIdentity;
  /** A privileged pod on the node under test. */
  hostShell?: HostShell;
  /** Why there is none, although it was asked for. */
  whyNoShell?: string;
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
    const { hostShell, whyNoShell } = this.address;
    const api = new KubeApi(this.connection, signal, guard);
    // The shell's pod is in a namespace of its own, where the guard would not let a spec go.
    const shell = hostShell && new PodShell(new KubeApi(this.connection, signal), name, hostShell);
    return { name, api, endpoints: new KubeletEndpoints(api, name), shell, whyNoShell };
  }

  attach(): Promise<void> {
    this.giveBack = this.connection.throttle.grant(REQUESTS.ofALane);
    return Promise.resolve();
  }

  async openNamespace(api: KubeApi, name: string, access: Access): Promise<NamespaceFacts> {
    const facts = await createNamespace(api, this.address.run, name, { isPrivileged: access === "host" });
    await addPullSecret(api, this.address.run, name);
    return facts;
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
