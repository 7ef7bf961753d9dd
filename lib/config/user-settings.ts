import { parse, stringify } from "yaml";
import { isPlainObject, type PlainObject } from "../base/objects.js";
import type { KindConfig, KindNode } from "../providers/kind/kind-config.js";
import { CLOCK_FIELDS, fastClocks } from "../kubelet/clocks.js";
import { flagName } from "../kubelet/help.js";
import { askedFields, layerSettings, type KubeletSettings } from "../kubelet/settings.js";

const KUBELET_API = "kubelet.config.k8s.io/v1beta1";

/** On a busy host the controller manager and the scheduler would lose their leases, exit, and be away for a minute. */
const NO_ELECTION = { "leader-elect": "false" };
/** At its usual rate the controller manager takes five seconds to start its controllers, and no worker joins until then. */
const QUICK_START = { "kube-api-qps": "200", "kube-api-burst": "400" };

/** With no apiVersion the patch fits every kubeadm API, because a kind that writes v1beta4 turns such a map into a list. */
const LONE_CONTROL_PLANE_PATCH = stringify({
  kind: "ClusterConfiguration",
  controllerManager: { extraArgs: { ...NO_ELECTION, ...QUICK_START } },
  scheduler: { extraArgs: NO_ELECTION },
});

function kubeletPatches(owner: PlainObject | undefined): PlainObject[] {
  const patches: unknown[] = Array.isArray(owner?.kubeadmConfigPatches) ? owner.kubeadmConfigPatches : [];
  return patches
    .map((patch): unknown => parse(String(patch), { logLevel: "silent" }))
    .filter(isPlainObject)
    .filter(({ kind, apiVersion = KUBELET_API }) => kind === "KubeletConfiguration" && apiVersion === KUBELET_API);
}

/** The kubelet fields that the user set: those of --kind-config that reach a worker, then --kubelet-config. */
export function userFields({
  kindConfig,
  kubeletConfig = {},
}: {
  kindConfig?: KindConfig;
  kubeletConfig?: PlainObject;
}): PlainObject {
  // kubeadm gives every node the configuration of the first control plane.
  const first = kindConfig?.nodes?.find(({ role }) => role !== "worker");
  const header = { kind: null, apiVersion: null, metadata: null };
  const layers = [...kubeletPatches(kindConfig), ...kubeletPatches(first), kubeletConfig, header];
  return askedFields(layerSettings(...layers.map((kubelet) => ({ kubelet }))));
}

/** What the kubelet runs with under each spec's own settings: the fast clocks that it has, then the user's fields. */
export function baseSettings(user: PlainObject, realTime: boolean, kubeletFlags: Set<string>): KubeletSettings {
  // To the kubelet "0s" means unset, and a copy of a node's config.yaml is full of them.
  const chosen = Object.entries(user).filter(([field, value]) => value !== "0s" || !CLOCK_FIELDS.includes(field));
  const clocks = realTime ? {} : fastClocks();
  return layerSettings(
    { ...clocks, flags: clocks.flags?.filter((flag) => kubeletFlags.has(flagName(flag))) },
    { kubelet: Object.fromEntries(chosen) },
  );
}

/** The user's fields to which a spec gives another value. */
export function overriddenFields(user: PlainObject, spec: PlainObject): string[] {
  return Object.entries(spec).flatMap(([field, value]) => {
    const own = user[field];
    if (isPlainObject(own) && isPlainObject(value)) return overriddenFields(own, value).map((key) => `${field}.${key}`);
    return own === undefined || JSON.stringify(own) === JSON.stringify(value) ? [] : [field];
  });
}

/** The user's cluster with one worker for each lane: theirs first, then copies of their first. */
export function clusterConfig(
  user: KindConfig = {},
  workers: number,
  featureGates: Record<string, boolean>,
): KindConfig {
  const own = (user.nodes ?? []).filter(({ role }) => role === "worker");
  const controlPlanes = (user.nodes ?? []).filter(({ role }) => role !== "worker");
  const copy: KindNode = { ...own[0], role: "worker", extraPortMappings: undefined };
  return {
    ...user,
    featureGates: { ...user.featureGates, ...featureGates },
    kubeadmConfigPatches: [
      ...(controlPlanes.length > 1 ? [] : [LONE_CONTROL_PLANE_PATCH]),
      ...(user.kubeadmConfigPatches ?? []),
    ],
    nodes: [
      ...(controlPlanes.length > 0 ? controlPlanes : [{ role: "control-plane" }]),
      ...Array.from({ length: workers }, (_, index) => own[index] ?? copy),
    ],
  };
}
