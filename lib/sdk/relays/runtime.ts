import { runningSpec } from "../declare/shared-state.js";
import { logOf } from "../drivers/call-log.js";
import { Calls } from "../drivers/calls.js";
import { GRPC_CODES } from "../drivers/grpc/codes.js";
import { relayGrpc } from "../drivers/grpc/relay.js";
import type { TestNode } from "../handles/test-node.js";
import type { ContainerConfig, SandboxConfig } from "./cri-configs.js";
import { takeDetour } from "./detour.js";

const CALLER = "relayRuntime()";
const SHORT_ID = 12;
const RUNTIME_SOCKET = "/run/containerd/containerd.sock";
const RELAY_SOCKET = "/run/nodeproof-cri.sock";

const SERVICES = ["RuntimeService", "ImageService"].flatMap((service) =>
  ["v1", "v1alpha2"].map((version) => ({
    file: "cri.proto",
    name: `runtime.v1.${service}`,
    calledAs: `runtime.${version}.${service}`,
  })),
);

/** The fields of a CRI request that are recorded. A request has those that its method has. */
export interface RuntimeRequest {
  podSandboxId?: string;
  containerId?: string;
  /** Of RunPodSandbox, CreateContainer and PullImage. */
  sandboxConfig?: SandboxConfig;
  /** Of CreateContainer. */
  config?: ContainerConfig;
  image?: { image: string };
  /** The grace period of StopContainer, in seconds. */
  timeout?: number;
  cmd?: string[];
}

/** Stands between the kubelet and its container runtime. */
export interface RuntimeRelay {
  /** Under the names of the CRI's methods, such as `StartContainer`. The codes of its faults are gRPC's. */
  calls: Calls<RuntimeRequest>;
  /** The names of the pod and the container that a request is about, if they were created through the relay. */
  subjectOf: (request: RuntimeRequest) => { pod?: string; podUid?: string; container?: string };
  /** Restarts the kubelet without the relay. That is done after the spec, if not before. */
  close: () => Promise<void>;
}

/** The request that created the sandbox or the container which this one names by its id. */
function originOf(calls: Calls<RuntimeRequest>, request: RuntimeRequest): RuntimeRequest | undefined {
  if (request.sandboxConfig) return request;
  const field = request.containerId ? "containerId" : "podSandboxId";
  const id = request[field];
  return id
    ? calls.all.find(({ answer }) => (answer as RuntimeRequest | undefined)?.[field] === id)?.request
    : undefined;
}

/**
 * Restarts the kubelet with a relay before its runtime, which records each call and applies faults to it. `rewrite`
 * gives the protobuf message to send in place of a request's. It needs `exclusive` access.
 */
export async function relayRuntime(
  node: TestNode,
  { rewrite }: { rewrite?: (method: string, message: Buffer) => Buffer } = {},
): Promise<RuntimeRelay> {
  const calls = new Calls<RuntimeRequest>({ codes: GRPC_CODES });
  const subjectOf: RuntimeRelay["subjectOf"] = (request) => {
    const { sandboxConfig, config } = originOf(calls, request) ?? {};
    return { pod: sandboxConfig?.metadata.name, podUid: sandboxConfig?.metadata.uid, container: config?.metadata.name };
  };
  const { scope } = runningSpec(CALLER);
  const { receive, close: giveWay } = scope.mutantRelay;
  scope.mutantRelay = { receive };
  await giveWay?.();
  scope.callLogs["calls-runtime.log"] = () =>
    logOf(calls.all, ({ request }) => {
      const { pod, container } = subjectOf(request);
      return [pod, container, (request.containerId ?? request.podSandboxId)?.slice(0, SHORT_ID)];
    });
  const close = await takeDetour(node, CALLER, {
    listen: () =>
      relayGrpc(node, { listen: RELAY_SOCKET, target: RUNTIME_SOCKET, calls, services: SERVICES, receive, rewrite }),
    settings: {
      // A flag, because old kubelets have no such field.
      flags: [`--container-runtime-endpoint=unix://${RELAY_SOCKET}`],
      kubelet: { containerRuntimeEndpoint: null, imageServiceEndpoint: null },
    },
  });
  return { calls, subjectOf, close };
}
