import { parse, stringify } from "yaml";
import { present } from "../checks/present.js";
import { runningSpec } from "../declare/shared-state.js";
import { logOf } from "../drivers/call-log.js";
import { Calls } from "../drivers/calls.js";
import type { TestNode } from "../handles/test-node.js";
import { serveLoopback } from "../node/sockets.js";
import { apiProxy, REASONS } from "./api-proxy.js";
import type { ApiRequest } from "./api-request.js";
import { takeDetour } from "./detour.js";
import { Link, type Partition } from "./link.js";

const CALLER = "relayApiServer()";
const PORT = 16443;
const OWN_KUBECONFIG = "/etc/kubernetes/kubelet.conf";
const RELAY_KUBECONFIG = "/etc/kubernetes/nodeproof-relay.conf";

/** Stands between the kubelet and the API server. */
export interface ApiRelay {
  /** Under a verb and a resource, such as `patch pods/status`. The codes of its faults are HTTP statuses. */
  calls: Calls<ApiRequest>;
  /** Cuts the kubelet off until `heal`: by default in silence, or with `"reset"` by ending each connection. */
  partition: (kind?: Partition) => void;
  heal: () => void;
  /** Ends the kubelet's connections once, and with them its watches. */
  cut: () => void;
  /** Restarts the kubelet without the relay. That is done after the spec, if not before. */
  close: () => Promise<void>;
}

/** The kubelet's own kubeconfig, with the relay as its server. */
async function kubeconfigOf(node: TestNode): Promise<string> {
  const config = parse(await node.readFile(OWN_KUBECONFIG)) as { clusters: { cluster: { server: string } }[] };
  for (const { cluster } of config.clusters) cluster.server = `https://127.0.0.1:${PORT}`;
  return stringify(config);
}

/**
 * Restarts the kubelet with a relay before the API server, which records each request and applies faults to it. The
 * spec's own requests do not go through it. It needs `exclusive` access.
 */
export async function relayApiServer(node: TestNode): Promise<ApiRelay> {
  const calls = new Calls<ApiRequest>({ codes: [...REASONS.keys()] });
  const link = new Link();
  const commonName = `system:node:${node.name}`;
  const { server, caData = "" } = present(node.kubeConfig.getCurrentCluster(), "the cluster");
  const accept = apiProxy({
    server,
    authority: atob(caData),
    serving: await node.issueCertificate({ commonName: "nodeproof-relay", hosts: ["127.0.0.1"] }),
    client: { ...(await node.issueCertificate({ commonName, organization: "system:nodes" })), commonName },
    calls,
  });
  const { signal, callLogs } = runningSpec(CALLER).scope;
  callLogs["calls-api-server.log"] = () => logOf(calls.all, ({ request }) => [request.namespace, request.name]);
  // The evidence of a failure is read from the kubelet, which asks the API server whether it may answer.
  signal.addEventListener("abort", () => link.heal());
  const close = await takeDetour(node, CALLER, {
    listen: () => serveLoopback(node, PORT, (connection) => accept(link.carry(connection))),
    settings: { flags: [`--kubeconfig=${RELAY_KUBECONFIG}`], files: { [RELAY_KUBECONFIG]: await kubeconfigOf(node) } },
    isCutOff: () => link.partitioned !== undefined,
  });
  return {
    calls,
    close,
    partition(kind = "silence") {
      if (kind !== "silence" && kind !== "reset")
        throw new TypeError(`a partition is "silence" or "reset", not ${JSON.stringify(kind)}`);
      link.partition(kind);
    },
    heal: () => link.heal(),
    cut: () => link.cut(),
  };
}
