import { isIP } from "node:net";
import { resolve } from "node:path";
import type { PlainObject } from "../../base/objects.js";
import { checkShape } from "../checks/shape.js";
import { fixedFacts } from "../facts/facts.js";
import { chooseFrom, show, type Diagnostic } from "../diagnostic.js";
import { KIND_API_VERSION } from "./defaults.js";
import type { Located } from "../read/located.js";

function fields(prefix: string, types: Record<string, string>): Record<string, string> {
  const entries = Object.entries(types).flatMap(([type, names]) =>
    names.split(" ").map((name): [string, string] => [prefix + name, type]),
  );
  return Object.fromEntries(entries);
}

const PATCHES = {
  list: "kubeadmConfigPatches kubeadmConfigPatchesJSON6902",
  object: "kubeadmConfigPatchesJSON6902.[]",
  text: "kubeadmConfigPatches.[]",
};

/** kind 0.31's pkg/apis/config/v1alpha4/types.go. */
const KIND_FIELDS = fixedFacts("kind", {
  ...fields("", {
    text: "kind apiVersion name runtimeConfig.* containerdConfigPatches.[] containerdConfigPatchesJSON6902.[]",
    list: "nodes containerdConfigPatches containerdConfigPatchesJSON6902",
    object: "nodes.[] networking",
    map: "featureGates runtimeConfig",
    bool: "featureGates.*",
  }),
  ...fields("networking.", {
    text: "ipFamily apiServerAddress podSubnet serviceSubnet kubeProxyMode dnsSearch.[]",
    int32: "apiServerPort",
    bool: "disableDefaultCNI",
    list: "dnsSearch",
  }),
  ...fields("nodes.[].", {
    text: "role image labels.*",
    map: "labels",
    list: "extraMounts extraPortMappings",
    object: "extraMounts.[] extraPortMappings.[]",
  }),
  ...fields("nodes.[].extraMounts.[].", {
    text: "containerPath hostPath propagation",
    bool: "readOnly selinuxRelabel",
  }),
  ...fields("nodes.[].extraPortMappings.[].", { int32: "containerPort hostPort", text: "listenAddress protocol" }),
  ...fields("", PATCHES),
  ...fields("nodes.[].", PATCHES),
  ...fields("kubeadmConfigPatchesJSON6902.[].", { text: "group version kind patch" }),
  ...fields("nodes.[].kubeadmConfigPatchesJSON6902.[].", { text: "group version kind patch" }),
});

const refusal = (at: Located, message: string, fix: string): Diagnostic => ({ severity: "fatal", at, message, fix });

function checkChoice(parent: Located | undefined, key: string, choices: string[], word?: string): Diagnostic[] {
  const text = word ?? parent?.textAt(key);
  if (!text || choices.includes(text)) return [];
  return [refusal(parent!.at(key)!, `kind refuses ${key}: ${show(text)}`, chooseFrom(text, choices))];
}

function checkPort(parent: Located | undefined, key: string): Diagnostic[] {
  const at = parent?.at(key);
  if (typeof at?.value !== "number" || (at.value >= -1 && at.value <= 65_535)) return [];
  return [refusal(at, `kind refuses ${key}: ${at.value}`, "Use a port up to 65535.")];
}

function checkAddress(parent: Located, key: string): Diagnostic[] {
  const text = parent.textAt(key);
  if (text === "" || isIP(text)) return [];
  return [refusal(parent.at(key)!, `${key} must be an IP address, not ${show(text)}`, "Write one such as 127.0.0.1.")];
}

function checkSubnet(networking: Located | undefined, key: string): Diagnostic[] {
  if (!networking?.textAt(key)) return [];
  const family = networking.textAt("ipFamily") || "ipv4";
  const subnets = networking.textAt(key).split(",");
  const given = subnets.map((subnet) => isIP(/^(.+)\/\d{1,3}$/.exec(subnet)?.[1] ?? "")).sort();
  const fitting = family === "dual" ? ["4", "6", "4,6"] : [family === "ipv6" ? "6" : "4"];
  if (fitting.includes(given.join())) return [];
  const fix = "Give one CIDR of that family, or for dual one of each with a comma between.";
  return [refusal(networking.at(key)!, `${key} does not fit ipFamily ${show(family)}`, fix)];
}

function checkNode(node: Located): Diagnostic[] {
  const propagations = ["None", "HostToContainer", "Bidirectional"];
  return [
    ...checkChoice(node, "role", ["control-plane", "worker"]),
    ...(node.at("extraMounts")?.items ?? []).flatMap((mount) => checkChoice(mount, "propagation", propagations)),
    ...(node.at("extraPortMappings")?.items ?? []).flatMap((port) => [
      ...checkChoice(port, "protocol", ["TCP", "UDP", "SCTP"], port.textAt("protocol").toUpperCase()),
      ...checkAddress(port, "listenAddress"),
      ...checkPort(port, "containerPort"),
      ...checkPort(port, "hostPort"),
    ]),
  ];
}

function checkCluster(cluster: Located, nodes: Located[]): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  for (const [key, right] of Object.entries({ kind: "Cluster", apiVersion: KIND_API_VERSION })) {
    const at = cluster.at(key) ?? cluster.start();
    if (at.value !== right)
      diagnostics.push(refusal(at, `kind reads only ${key}: ${right}`, `Write ${key}: ${right}.`));
  }
  if (!/^[a-z0-9.-]*$/.test(cluster.textAt("name"))) {
    diagnostics.push(refusal(cluster.at("name")!, "kind refuses this name", "Use only a-z, 0-9, dots and hyphens."));
  }
  if (nodes.length > 0 && nodes.every((node) => node.textAt("role") === "worker")) {
    diagnostics.push(
      refusal(nodes[0]!.at("role")!, "no node is a control plane", "Add a node with role: control-plane."),
    );
  }
  return diagnostics;
}

/** What kind itself would refuse the file for. */
export function checkKindFile(cluster: Located, elsewhere?: (key: string) => string | undefined): Diagnostic[] {
  const networking = cluster.at("networking");
  const nodes = cluster.at("nodes")?.items ?? [];
  return [
    ...checkCluster(cluster, nodes),
    ...checkShape(cluster, { facts: KIND_FIELDS, unknownField: "fatal", elsewhere }),
    ...checkChoice(networking, "ipFamily", ["ipv4", "ipv6", "dual"]),
    ...checkChoice(networking, "kubeProxyMode", ["iptables", "ipvs", "nftables", "none"]),
    ...checkPort(networking, "apiServerPort"),
    ...checkSubnet(networking, "podSubnet"),
    ...checkSubnet(networking, "serviceSubnet"),
    ...nodes.flatMap(checkNode),
  ];
}

function decode(at: Located, name: string): unknown {
  const [type] = KIND_FIELDS.about(name);
  if (name.endsWith(".hostPath") && at.textAt()) return resolve(at.textAt());
  if (type === "text") return at.textAt();
  if (type === "list") return at.items.filter(({ value }) => value !== null).map((item) => decode(item, `${name}.[]`));
  if (!at.isMap) return at.value;
  const present = at.entries.filter(([, { value }]) => value !== null || type === "map");
  const nameOf = (key: string): string => (type === "map" ? `${name}.*` : name ? `${name}.${key}` : key);
  return Object.fromEntries(present.map(([key, child]) => [key, decode(child, nameOf(key))]));
}

/** The config as kind understands it: strings where it wants strings, no empty fields, absolute host paths. */
export function decodeKindFile(cluster: Located): PlainObject {
  return decode(cluster, "") as PlainObject;
}
