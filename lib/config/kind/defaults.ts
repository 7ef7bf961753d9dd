import type { PlainObject } from "../../base/objects.js";
import { kubeadmApiOf } from "../../model/kind-version.js";
import type { KubernetesVersion } from "../../model/version.js";
import { takesArgLists, withArgLists } from "./extra-args.js";

// What kind 0.31 to 0.33 generate for each node before it applies patches (its pkg/cluster/internal/kubeadm/config.go).

export const KIND_API_VERSION = "kind.x-k8s.io/v1alpha4";
export const KUBELET_API_VERSION = "kubelet.config.k8s.io/v1beta1";

/** Stands for a value that only exists once the cluster does, such as an address. */
export const GENERATED = "<set by kind>";

export interface ClusterTraits {
  ipFamily?: string;
  kubeProxyMode?: string;
  featureGates?: PlainObject;
}

/** What kind puts in `networking` where a config leaves it out. */
export function clusterDefaults(ipFamily: string): Record<"apiServerAddress" | "podSubnet" | "serviceSubnet", string> {
  const ipv4 = { apiServerAddress: "127.0.0.1", podSubnet: "10.244.0.0/16", serviceSubnet: "10.96.0.0/16" };
  const ipv6 = { apiServerAddress: "::1", podSubnet: "fd00:10:244::/56", serviceSubnet: "fd00:10:96::/112" };
  if (ipFamily !== "dual") return ipFamily === "ipv6" ? ipv6 : ipv4;
  const both = (key: "podSubnet" | "serviceSubnet"): string => `${ipv4[key]},${ipv6[key]}`;
  return { ...ipv4, podSubnet: both("podSubnet"), serviceSubnet: both("serviceSubnet") };
}

export function kubeadmApiVersion(version: KubernetesVersion): string {
  return `kubeadm.k8s.io/${kubeadmApiOf(version)}`;
}

/** The documents of a node's kubeadm config, by kind. */
export function kindDocuments(
  version: KubernetesVersion,
  { ipFamily, kubeProxyMode = "iptables", featureGates = {} }: ClusterTraits,
  isControlPlane: boolean,
): Map<string, PlainObject> {
  const apiVersion = kubeadmApiVersion(version);
  const hasGates = Object.keys(featureGates).length > 0;
  const gates = hasGates && { featureGates };
  const gateFlag = hasGates && { "feature-gates": GENERATED };
  const bindFlag = ipFamily === "ipv6" && { "bind-address": GENERATED };
  const skipPhases = version.is(">=1.23") && { skipPhases: ["preflight"] };
  const localAPIEndpoint = { advertiseAddress: GENERATED, bindPort: 6443 };
  const nodeRegistration = {
    criSocket: "unix:///run/containerd/containerd.sock",
    kubeletExtraArgs: { "node-ip": GENERATED, "provider-id": GENERATED, "node-labels": GENERATED },
  };
  const documents: Record<string, PlainObject | false> = {
    ClusterConfiguration: {
      apiVersion,
      kubernetesVersion: GENERATED,
      clusterName: GENERATED,
      ...(version.is("1.20") && { featureGates: { IPv6DualStack: true } }),
      controlPlaneEndpoint: GENERATED,
      apiServer: { certSANs: ["localhost", GENERATED], extraArgs: { "runtime-config": GENERATED, ...gateFlag } },
      controllerManager: { extraArgs: { "enable-hostpath-provisioner": "true", ...gateFlag, ...bindFlag } },
      scheduler: { extraArgs: gateFlag || bindFlag ? { ...gateFlag, ...bindFlag } : null },
      networking: { podSubnet: GENERATED, serviceSubnet: GENERATED },
    },
    InitConfiguration: {
      apiVersion,
      bootstrapTokens: [{ token: GENERATED }],
      localAPIEndpoint,
      nodeRegistration,
      ...skipPhases,
    },
    JoinConfiguration: {
      apiVersion,
      ...(isControlPlane && { controlPlane: { localAPIEndpoint } }),
      nodeRegistration,
      discovery: { bootstrapToken: { apiServerEndpoint: GENERATED, token: GENERATED, unsafeSkipCAVerification: true } },
      ...skipPhases,
    },
    KubeletConfiguration: {
      apiVersion: KUBELET_API_VERSION,
      cgroupDriver: version.is("<1.24") ? "cgroupfs" : "systemd",
      cgroupRoot: "/kubelet",
      failSwapOn: false,
      ...(ipFamily === "ipv6" && { address: "::", healthzBindAddress: "::" }),
      imageGCHighThresholdPercent: 100,
      evictionHard: { "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%" },
      ...gates,
    },
    KubeProxyConfiguration: kubeProxyMode !== "none" && {
      apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
      mode: kubeProxyMode,
      ...gates,
      iptables: { minSyncPeriod: "1s" },
      conntrack: { maxPerCore: 0 },
    },
  };
  const written = takesArgLists(apiVersion) ? withArgLists : structuredClone<PlainObject>;
  return new Map(
    Object.entries(documents).flatMap(([kind, content]) =>
      content ? [[kind, written({ kind, metadata: { name: "config" }, ...content })]] : [],
    ),
  );
}
