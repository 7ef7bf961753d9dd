import type { PlainObject } from "../../base/objects.js";
import { isOnByDefault } from "../../config/facts/facts.js";
import type { Unit } from "../../kubelet/service.js";
import { layerSettings, type KubeletSettings } from "../../kubelet/settings.js";
import type { Access } from "../../model/access.js";
import type { NodeFeatures } from "../../model/node-features.js";
import type { KubernetesVersion } from "../../model/version.js";

export interface NodeSetup extends KubeletSettings {
  /** Feature gates for the control plane and this kubelet. */
  clusterGates?: Record<string, boolean>;
}

export interface HostNeeds {
  /** At least this many logical CPUs. */
  cpus?: number;
  /** At least this many CPUs beyond those that the cluster's own pods request on the node. */
  freeCpus?: number;
  /** More than one thread for each core. */
  smt?: boolean;
  cgroup?: 1 | 2;
  /** Cgroups that count and limit swap. */
  swapAccounting?: boolean;
  /** At least this many MiB of swap space. */
  swapMiB?: number;
  /** Free loop devices, through which the kubelet holds a block volume. */
  loopDevices?: boolean;
  /** At least this many free huge pages of 2 MiB. */
  hugePages?: number;
  /** Cgroups that measure pressure stalls (PSI), which only v2 can. */
  pressureStalls?: boolean;
  /** At least this many NUMA nodes with both CPUs and memory. */
  numaNodes?: number;
  /** Features of the runtime that the Node must declare, or with `false` must not. */
  features?: NodeFeatures;
  /** A handler for a RuntimeClass, which the Node must declare. */
  handler?: string;
  /** Programs that the node must have, by name or by path. */
  programs?: string[];
  /** The spec calls `node.startRegistry`. */
  registry?: boolean;
}

/** The needs that a host's processor, kernel and programs must meet, in words. */
export function hardwareOf(needs: HostNeeds): string[] {
  const { cpus, freeCpus, smt, cgroup, swapAccounting, features = {}, programs = [] } = needs;
  const words = [
    cpus && `${cpus} CPUs`,
    freeCpus && `${freeCpus} free CPUs`,
    smt && "SMT",
    cgroup && `cgroup v${cgroup}`,
    swapAccounting && "swap accounting",
    needs.swapMiB && "swap",
    needs.hugePages && "huge pages",
    needs.loopDevices && "loop devices",
    needs.pressureStalls && "PSI",
    needs.numaNodes && `${needs.numaNodes} NUMA nodes`,
    ...Object.entries(features).map(([name, isNeeded]) => `a runtime ${isNeeded ? "with" : "without"} ${name}`),
    needs.handler && `the handler ${needs.handler}`,
    ...programs,
  ];
  return words.filter((word) => typeof word === "string");
}

/** What a spec takes for granted. Where an existing cluster has it otherwise, the spec is skipped. */
export interface Assumptions {
  /** Fields of its pods, of their containers or below these, to which admission must add nothing, such as "resources". */
  pod?: string[];
  /** Fields of the kubelet's config, with the values that /configz must show. */
  kubelet?: PlainObject;
}

/** What a spec asks of its node. An inner block adds to the blocks around it. */
export interface Requirements extends NodeSetup {
  /** The releases that have the feature, as a semver range. */
  versions?: string;
  /** The gates of the features that it tests, which are labels too. Where one is off by default, a cluster gets it on. */
  gates?: string[];
  /**
   * What the spec may do. `pods`: create objects in its namespace, and read the Node and the kubelet's endpoints.
   * `host`: also read the node as root, and use privileged pods. `exclusive`, the default: anything, alone on its node.
   */
  access?: Access;
  /** Words to select specs by, with --label. */
  labels?: string[];
  /** The full title under which a spec was released. Its id stays that title's, so stored results still match. */
  formerTitle?: string;
  /** The version to run on when the user names none. */
  prefer?: string;
  needs?: HostNeeds;
  assumes?: Assumptions;
  /** The spec ends these with signals of its own, so an end that leaves no trace is no crash. `kill()` needs none. */
  kills?: ("kubelet" | "runtime")[];
  /** The spec writes a pod's status in a way that the kubelet may not, so no invariant is judged on its pods. */
  writesPodStatus?: boolean;
  /** The spec needs both sides of a qualification, as `node.sides`. It begins on the baseline, and only `qualify` runs it. */
  sides?: boolean;
  /** No other spec runs meanwhile. For signals that are host-wide. */
  alone?: boolean;
  /**
   * On a shared node it runs before the other specs. For specs that read cAdvisor, which finds a new container up to
   * minutes late while many short-lived ones come and go.
   */
  early?: boolean;
  /** The usual duration in seconds, by which lanes and shards are balanced. The built-in specs have measured ones. */
  estimate?: number;
  /** The deadline of the whole spec in seconds, before --timeout-scale and --real-time stretch it. */
  timeout?: number;
  /** More set-up for some releases only. */
  byVersion?: (NodeSetup & { versions: string })[];
}

/** The requirements of one spec on one release. */
export interface ResolvedRequirements {
  /** Why the spec does not apply to the release, if it does not. */
  inapplicable?: string;
  access: Access;
  labels: string[];
  settings: KubeletSettings;
  clusterGates: Record<string, boolean>;
  needs: HostNeeds;
  alone: boolean;
  early: boolean;
  estimate: number;
  timeout: number;
}

const DEFAULT_ESTIMATE = 12;
const DEFAULT_TIMEOUT = 300;

export function innermost<Key extends keyof Requirements>(layers: Requirements[], key: Key): Requirements[Key] {
  return layers.findLast((layer) => layer[key] !== undefined)?.[key];
}

export function accessOf(layers: Requirements[]): Access {
  return innermost(layers, "access") ?? "exclusive";
}

export function labelsOf(layers: Requirements[]): string[] {
  return [...new Set(layers.flatMap(({ gates = [], labels = [] }) => [...gates, ...labels]))];
}

/** The units to which a spec declares that it sends signals. */
export function killedUnits(layers: Requirements[]): Unit[] {
  return layers.flatMap(({ kills = [] }) => kills).map((name) => (name === "runtime" ? "containerd" : name));
}

/** A requirement that only a node of the spec's own can meet, if it has one. */
export function exclusiveRequirement(layers: Requirements[]): string | undefined {
  const isGiven = (value: unknown): boolean =>
    typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
  const given = layers.flatMap(
    ({ kubelet, flags, env, files, smallDisk, clusterGates, byVersion, kills, sides, alone, needs }) =>
      Object.entries({
        ...{ kubelet, flags, env, files, smallDisk, clusterGates, byVersion, kills, sides, alone },
        ...{ "needs.registry": needs?.registry, "needs.freeCpus": needs?.freeCpus },
      }),
  );
  return given.find(([, value]) => isGiven(value))?.[0];
}

/** The gates that the spec needs, and that the release has off unless it is asked. */
export function gatesToOpen(layers: Requirements[], version: KubernetesVersion): string[] {
  return layers.flatMap(({ gates = [] }) => gates).filter((gate) => !isOnByDefault(gate, version));
}

export function resolveRequirements(layers: Requirements[], version: KubernetesVersion): ResolvedRequirements {
  const setups = layers.flatMap((layer): NodeSetup[] => [
    layer,
    ...(layer.byVersion ?? []).filter(({ versions }) => version.is(versions)),
  ]);
  const unmet = layers.find(({ versions }) => versions !== undefined && !version.is(versions));
  const clusterGates = setups.reduce<Record<string, boolean>>(
    (gates, setup) => ({ ...gates, ...setup.clusterGates }),
    Object.fromEntries(gatesToOpen(layers, version).map((gate) => [gate, true])),
  );
  const gateSettings = Object.keys(clusterGates).length > 0 ? { kubelet: { featureGates: clusterGates } } : {};
  return {
    inapplicable: unmet && `applies to Kubernetes ${unmet.versions}, not to ${version.toString()}`,
    access: accessOf(layers),
    labels: labelsOf(layers),
    settings: layerSettings(gateSettings, ...setups),
    clusterGates,
    needs: layers.reduce<HostNeeds>((needs, layer) => ({ ...needs, ...layer.needs }), {}),
    alone: innermost(layers, "alone") ?? false,
    early: innermost(layers, "early") ?? false,
    estimate: innermost(layers, "estimate") ?? DEFAULT_ESTIMATE,
    timeout: innermost(layers, "timeout") ?? DEFAULT_TIMEOUT,
  };
}
