import { stringify } from "yaml";
import { isPlainObject, type PlainObject } from "../../../base/objects.js";
import type { KindConfig } from "../../../providers/kind/kind-config.js";
import type { KubernetesVersion } from "../../../model/version.js";
import { takesArgLists, withArgLists, withArgMaps } from "../../../config/kind/extra-args.js";
import { clusterDefaults, GENERATED } from "../../../config/kind/defaults.js";
import { simulateKind, type SimulatedNode } from "../../../config/kind/nodes.js";
import { Budget } from "../../../config/read/limits.js";
import type { Located } from "../../../config/read/located.js";
import { readYaml } from "../../../config/read/yaml-values.js";

function joined(map: Located | undefined): string {
  return (map?.entries ?? []).map(([key, at]) => `${key}=${at.textAt()}`).join();
}

/** Stand-ins for what kind fills in once the nodes exist, by key. */
function generatedValues(cluster: Located, node: SimulatedNode, version: KubernetesVersion): Record<string, string> {
  const family = cluster.textAt("networking", "ipFamily");
  const defaults = clusterDefaults(family);
  const networking = (key: keyof typeof defaults): string => cluster.textAt("networking", key) || defaults[key];
  // Addresses that are set aside for documentation. As in kind, the services' family comes first.
  const [ipv4, ipv6] = ["192.0.2.2", "2001:db8::2"];
  const [address, other] = networking("serviceSubnet").split(",")[0]!.includes(":") ? [ipv6, ipv4] : [ipv4, ipv6];
  return {
    kubernetesVersion: `v${version.toString()}`,
    clusterName: "kind",
    controlPlaneEndpoint: "kind-control-plane:6443",
    apiServerEndpoint: "kind-control-plane:6443",
    certSANs: networking("apiServerAddress"),
    podSubnet: networking("podSubnet"),
    serviceSubnet: networking("serviceSubnet"),
    token: "abcdef.0123456789abcdef",
    advertiseAddress: address,
    "bind-address": "::1",
    "runtime-config": joined(cluster.at("runtimeConfig")),
    "feature-gates": joined(cluster.at("featureGates")),
    "node-ip": family === "dual" ? `${address},${other}` : address,
    "node-labels": joined(node.at?.at("labels")),
    "provider-id": `kind://docker/kind/kind-${node.name}`,
  };
}

function filled(value: unknown, key: string, values: Record<string, string>): unknown {
  if (Array.isArray(value)) return value.map((item) => filled(item, key, values));
  if (!isPlainObject(value)) return value === GENERATED ? values[key] : value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, filled(inner, name, values)]));
}

/** The nodes of a kind config, each with documents that its programs can read. */
export function nodesAsBooted(config: KindConfig, version: KubernetesVersion): SimulatedNode[] {
  const budget = new Budget("the kind config");
  const cluster = readYaml(stringify(config, { version: "1.1" }), budget)[0]!;
  return simulateKind(cluster, version, budget, []).map((node) => {
    const values = generatedValues(cluster, node, version);
    const documents = [...node.documents].map(([kind, document]): [string, PlainObject] => {
      const whole = filled(withArgMaps({ ...document, metadata: undefined }), "", values) as PlainObject;
      return [kind, takesArgLists(document.apiVersion) ? withArgLists(whole) : whole];
    });
    return { ...node, documents: new Map(documents) };
  });
}
