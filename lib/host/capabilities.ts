import { existsSync, readFileSync } from "node:fs";
import type { KubernetesVersion } from "../model/version.js";
import type { EngineFacts } from "./engine.js";

const MIB = 2 ** 20;
const MOST_LANES = 12;
/** systemd, journald, containerd and the kubelet each take some, and every container's shim does on cgroup v2. */
const INOTIFY_INSTANCES_PER_NODE = 32;

/** Undefined where the engine's kernel is not this machine's. */
export function inotifyLimit(name: "max_user_instances" | "max_user_watches"): number | undefined {
  const file = `/proc/sys/fs/inotify/${name}`;
  return existsSync(file) ? Number(readFileSync(file, "utf8")) : undefined;
}

/** A lane mostly waits, so there can be several for each CPU. */
export function defaultLanes(facts: EngineFacts, inotifyInstances = inotifyLimit("max_user_instances")): number {
  const byCpu = facts.cpus * 6;
  const byMemory = (facts.memoryBytes - 1500 * MIB) / (700 * MIB);
  const byInotify = (inotifyInstances ?? Infinity) / INOTIFY_INSTANCES_PER_NODE - 1;
  return Math.max(1, Math.floor(Math.min(MOST_LANES, byCpu, byMemory, byInotify)));
}

/** Why a version cannot run on this engine, if it cannot. */
export function whyUnbootable(version: KubernetesVersion, facts: EngineFacts): string | undefined {
  return facts.cgroupVersion === 2 && version.is("<1.19")
    ? `Kubernetes ${version.series} needs cgroup v1, and this host has v2`
    : undefined;
}

export function needsCgroupV1Consent(version: KubernetesVersion, facts: EngineFacts): boolean {
  return facts.cgroupVersion === 1 && version.is(">=1.35");
}
