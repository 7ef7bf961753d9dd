// What a lane needs of a cluster and its nodes, whoever provides them.
import type { Duplex } from "node:stream";
import type { KubeApi, RequestGuard } from "../kube/api.js";
import type { KubeletControl } from "../kubelet/control.js";
import type { KubeletEndpoints } from "../kubelet/endpoints.js";
import type { NodeShell } from "../kubelet/node-shell.js";
import type { Access } from "../model/access.js";
import type { Registry, RegistryOptions } from "./registry.js";

/** One node, every call to which ends with the same signal. */
export interface NodeAccess {
  name: string;
  api: KubeApi;
  endpoints: KubeletEndpoints;
  /** Root on the node, where the cluster gives that. */
  shell?: NodeShell;
  whyNoShell?: string;
}

/** A node of nodeproof's own, which may be changed at will. */
export interface OwnNode extends NodeAccess {
  shell: NodeShell;
  control: KubeletControl;
  controlPlane: KubeletEndpoints;
  /** The standard input and output of a command. */
  pipe(command: string[]): Promise<Duplex>;
  /** Takes the path of an image archive, or the name of an image on the engine. */
  loadImage(source: string): Promise<void>;
  /** Puts a local kubelet binary beside the node's own, and returns its folder for `control.apply`. */
  stageKubelet(file: string): Promise<string>;
  /** Kills a pod's sandbox and containers in the runtime, and returns the ids of those that have not ended yet. */
  loseSandbox(podUid: string): Promise<string[]>;
  /** Restarts the machine, which gets a new boot id, and leaves its kubelet stopped. */
  reboot(): Promise<void>;
  /** The certificate and the key of the cluster's CA, as PEM. */
  authority(): Promise<{ certificate: string; key: string }>;
  /** Why the runtime would not use a spec's registry as a mirror, if it would not. */
  mirrorObstacle(): Promise<string | undefined>;
  /** Absent unless a spec of the cluster has declared that it needs one. */
  startRegistry?: (signal: AbortSignal, options?: RegistryOptions) => Promise<Registry>;
}

export function isOwn(node: NodeAccess): node is OwnNode {
  return "control" in node;
}

export interface NamespaceFacts {
  /** The first of the user ids that its pods may have, where the cluster gives each namespace a range. */
  user?: number;
}

export interface ClusterAccess {
  node(name: string, signal: AbortSignal, guard?: RequestGuard): NodeAccess;
  /** Readies this process for many calls to one node. */
  attach(name: string): Promise<void>;
  /** Creates the namespace of one spec. */
  openNamespace(api: KubeApi, name: string, access: Access): Promise<NamespaceFacts | void>;
  /** Is called once the namespace has no pod left. */
  closeNamespace(api: KubeApi, name: string): Promise<void>;
  close(): void;
}
