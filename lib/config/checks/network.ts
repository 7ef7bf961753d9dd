import { isIP } from "node:net";
import type { Scene } from "./patches.js";
import { valueAt } from "../paths.js";
import { argsByName } from "../kind/extra-args.js";
import { show, type Diagnostic } from "../diagnostic.js";
import { placeOf } from "../kind/nodes.js";
import { clusterDefaults } from "../kind/defaults.js";
import type { Located } from "../read/located.js";

interface Binding {
  at: Located;
  owner: Located | undefined;
  port: number;
  protocol: string;
  address: string;
}

const isWildcard = (address: string): boolean => address === "0.0.0.0" || address === "::";

function collide(a: Binding, b: Binding): boolean {
  if (a.port !== b.port || a.protocol !== b.protocol) return false;
  // Within one node kind takes either wildcard for both families; the engine does not.
  const meet = a.owner === b.owner || isIP(a.address) === isIP(b.address);
  return a.address === b.address || (meet && (isWildcard(a.address) || isWildcard(b.address)));
}

function bindingsOf(cluster: Located): Binding[] {
  const isIPv6 = cluster.textAt("networking", "ipFamily") === "ipv6";
  const bind = (at: Located | undefined, rest: Omit<Binding, "at" | "port">): Binding[] =>
    typeof at?.value === "number" && at.value > 0 ? [{ at, port: at.value, ...rest }] : [];
  const address =
    cluster.textAt("networking", "apiServerAddress") || clusterDefaults(isIPv6 ? "ipv6" : "").apiServerAddress;
  return [
    ...bind(cluster.at("networking", "apiServerPort"), { owner: undefined, protocol: "TCP", address }),
    ...(cluster.at("nodes")?.items ?? []).flatMap((owner) =>
      (owner.at("extraPortMappings")?.items ?? []).flatMap((mapping) =>
        bind(mapping.at("hostPort"), {
          owner,
          protocol: mapping.textAt("protocol").toUpperCase() || "TCP",
          address: mapping.textAt("listenAddress") || (isIPv6 ? "::" : "0.0.0.0"),
        }),
      ),
    ),
  ];
}

/** All nodes and the API server share the ports of one host. */
export function checkHostPorts(cluster: Located): Diagnostic[] {
  const bindings = bindingsOf(cluster);
  return bindings.flatMap((binding, index): Diagnostic[] => {
    const earlier = bindings.find((other, at) => at < index && collide(other, binding));
    if (!earlier) return [];
    const message = `the host port ${binding.port}/${binding.protocol} is already taken on line ${earlier.at.line}`;
    return [{ severity: "fatal", at: binding.at, message, fix: "Give each mapping a hostPort of its own." }];
  });
}

/** The controller manager gives each node one block of podSubnet, and a node that is left without one runs no pods. */
export function checkPodSubnet(cluster: Located, { nodes, first, version }: Scene): Diagnostic[] {
  const at =
    placeOf(first, "ClusterConfiguration", ["networking", "podSubnet"]) ?? cluster.at("networking", "podSubnet");
  const flags = argsByName(valueAt(first.documents.get("ClusterConfiguration"), ["controllerManager", "extraArgs"]));
  if (typeof at?.value !== "string" || flags["allocate-node-cidrs"] === "false") return [];
  // Another network plugin may hand out addresses by itself.
  const severity = cluster.at("networking", "disableDefaultCNI")?.value === true ? "warning" : "error";
  return at.value.split(",").flatMap((subnet): Diagnostic[] => {
    const [address = "", prefix] = subnet.split("/");
    const family = isIP(address);
    // Before 1.20 kubeadm fitted the size of an IPv6 block to the subnet.
    if (family === 0 || (family === 6 && version.is("<1.20"))) return [];
    const mask = Number(
      flags[`node-cidr-mask-size-ipv${family}`] ?? flags["node-cidr-mask-size"] ?? (family === 4 ? 24 : 64),
    );
    const room = Math.floor(2 ** (mask - Number(prefix)));
    if (!(room < nodes.length)) return [];
    const message = `podSubnet ${show(subnet)} holds the /${mask} pod CIDR of ${room} of the ${nodes.length} nodes, so the others get none`;
    const fix = `Use a /${mask - Math.ceil(Math.log2(nodes.length))} or a larger subnet, or set the controller manager's node-cidr-mask-size.`;
    return [{ severity: room === 0 ? "fatal" : severity, at, message, fix }];
  });
}
