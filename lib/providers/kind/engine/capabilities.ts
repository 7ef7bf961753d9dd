import { existsSync, readFileSync } from "node:fs";
import { HostError } from "../../../base/errors.js";
import type { KubernetesVersion } from "../../../model/version.js";
import type { EngineFacts } from "./engine.js";

const MIB = 2 ** 20;
const MOST_LANES = 12;
/** An image whose /var is larger has preloaded images, as the official ones do, and pods of its own on each node. */
const PRELOADED_BYTES = 200 * MIB;
/** systemd, journald, containerd and the kubelet each take some, and every container's shim does on cgroup v2. */
const INOTIFY_INSTANCES_PER_NODE = 32;

/** Undefined where the engine's kernel is not this machine's. */
export function inotifyLimit(name: "max_user_instances" | "max_user_watches"): number | undefined {
  const file = `/proc/sys/fs/inotify/${name}`;
  return existsSync(file) ? Number(readFileSync(file, "utf8")) : undefined;
}

/** What one node of an image takes of the engine's disk, and what that disk has left. */
export interface DiskUse {
  /** The image's /var, of which each node gets a copy. */
  nodeBytes: number;
  freeBytes?: number;
}

/** How many nodes the host has room for, besides one control plane. */
export function roomForNodes(
  facts: EngineFacts,
  { nodeBytes, freeBytes = Infinity }: DiskUse,
  inotifyInstances = inotifyLimit("max_user_instances"),
): number {
  const byMemory = (facts.memoryBytes - 1500 * MIB) / (700 * MIB);
  const byInotify = (inotifyInstances ?? Infinity) / INOTIFY_INSTANCES_PER_NODE - 1;
  // The control plane is a node too, and unpacks its images.
  const byDisk = (freeBytes - 2048 * MIB) / (nodeBytes + 200 * MIB) - 1;
  return Math.floor(Math.min(byMemory, byInotify, byDisk));
}

/** A lane mostly waits, so there can be several for each CPU. */
export function defaultLanes(facts: EngineFacts, disk: DiskUse = { nodeBytes: 0 }, inotifyInstances?: number): number {
  // Nodes are copied and booted at the same time, and on cgroup v2 kind gives each only 30 s.
  const byCpu = facts.cpus * (disk.nodeBytes > PRELOADED_BYTES ? 4 : 6);
  return Math.max(1, Math.min(MOST_LANES, byCpu, roomForNodes(facts, disk, inotifyInstances)));
}

/** Why kind cannot boot a version on this engine, if it cannot. */
export function bootObstacle(
  version: KubernetesVersion,
  { cgroupVersion, rootless }: EngineFacts,
): HostError | undefined {
  if (rootless && (cgroupVersion === 1 || !rootless.isDelegated)) {
    return new HostError(
      "kind boots nothing on a rootless engine without cgroup v2 and its controllers delegated",
      "Use cgroup v2 and set Delegate=yes for your user's systemd service, as kind's rootless guide says.",
    );
  }
  if (rootless && version.is("<1.22"))
    return new HostError(
      "kind boots nothing before Kubernetes 1.22 on a rootless engine",
      "Use an engine that runs as root.",
    );
  if (cgroupVersion === 2 && version.is("<1.19")) {
    return new HostError(
      `Kubernetes ${version.series} needs cgroup v1, and this host has v2`,
      "Boot the host with systemd.unified_cgroup_hierarchy=0.",
    );
  }
  return undefined;
}

export function needsCgroupV1Consent(version: KubernetesVersion, facts: EngineFacts): boolean {
  return facts.cgroupVersion === 1 && version.is(">=1.35");
}
